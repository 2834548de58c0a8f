//! A whole `hookcell hook` process, against the least that a hook in Python can do.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use hookcell::Config;
use hookcell_tests::plugins::{hookcell, succeed};
use serde_json::json;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::race::{race, row, timed};

const SCRIPT: &str = r#"
import json, sys
event = json.load(sys.stdin)
if event["tool_input"]["command"].startswith("halt"):
    print(json.dumps({"decision": "block", "reason": "halt"}))
"#;

const WORK: &str = "A whole `hookcell hook` process";
const PYTHON: &str = "A minimal Python hook";

pub fn run(_: &Runtime) {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("hook.py"), SCRIPT).unwrap();
    // The interpreter itself, past any version manager's shim. It runs without site packages.
    let mut find = Command::new("python3");
    let python = succeed(find.args(["-c", "import sys; print(sys.executable)"]));
    let mut python = |index| {
        let mut command = Command::new(python.trim());
        command.args(["-I", "-S"]).arg(home.path().join("hook.py"));
        answer(command, home.path(), index)
    };

    let mut nothing = |index| answer(Command::new("true"), home.path(), index);
    let [us, them, nothing] = race([&mut hook_in(&home), &mut python, &mut nothing]);
    row(WORK, &us, PYTHON, &them);
    row(WORK, &us, "`true`", &nothing);

    // Each side reads the default policy from a file, so that one thing differs.
    let plain = home_with("", "");
    let silent = home_with("audit.enabled = false\n", "");
    let rules = home_with("", &crate::rules::policy(200, "at = ['post_tool_call']"));
    let [plain, silent, rules] = race([
        &mut hook_in(&plain),
        &mut hook_in(&silent),
        &mut hook_in(&rules),
    ]);
    row(WORK, &plain, "With `audit.enabled = false`", &silent);
    let work = "The same with 200 rules bound at another point";
    row(work, &rules, "Without them", &plain);

    let plugin = home_with("", &python_plugin(home.path()));
    let [us, them] = race([&mut hook_in(&plugin), &mut python]);
    row("The same with a Python plugin", &us, PYTHON, &them);
}

/// A home whose policy is the default one, with text before and after it.
fn home_with(before: &str, after: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let config = home.path().join(".config/hookcell");
    fs::create_dir_all(&config).unwrap();
    let policy = [before, Config::DEFAULT_POLICY, after].concat();
    fs::write(config.join("hookcell.toml"), policy).unwrap();
    home
}

/// Builds what `hookcell new` writes, and gives its entry in a policy.
fn python_plugin(directory: &Path) -> String {
    let new = ["new", "guard", "--lang", "python"];
    succeed(hookcell().current_dir(directory).args(new));
    let project = directory.join("guard");
    succeed(hookcell().arg("build").arg(&project));
    let component = hookcell_tests::plugins::component(&project);
    // A hook hashes a file on every step until it is a few seconds old.
    std::thread::sleep(Duration::from_secs(4));
    format!("[[interceptor]]\nname = 'guard'\nsource = {component:?}")
}

fn hook_in(home: &TempDir) -> impl FnMut(usize) -> Duration {
    |index| {
        let mut command = hookcell_tests::hookcell(home.path());
        command.args(["hook", "claude-code"]);
        answer(command, home.path(), index)
    }
}

/// How long `command` takes to let a shell call pass.
fn answer(mut command: Command, home: &Path, index: usize) -> Duration {
    let input = json!({"command": format!("grep -n \"café\" notes/{index}.md | head")});
    let text = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/srv/app",
                      "tool_name": "Bash", "tool_use_id": index.to_string(), "tool_input": input});
    let event = home.join("event.json");
    fs::write(&event, text.to_string()).unwrap();
    // Cargo sets it, and each process would search those folders for its libraries.
    command.env_remove("LD_LIBRARY_PATH");
    command.stdin(File::open(&event).unwrap());
    command.stderr(Stdio::inherit());
    timed(|| {
        let output = command.output().unwrap();
        let has_passed = output.status.success() && output.stdout.is_empty();
        assert!(has_passed, "{output:?}");
    })
}
