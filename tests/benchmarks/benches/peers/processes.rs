//! A whole `hookcell hook` process, against the least that a hook in Python can do.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use serde_json::json;
use tokio::runtime::Runtime;

use crate::race::{race, row, timed};

const SCRIPT: &str = r#"
import json, sys
event = json.load(sys.stdin)
if event["tool_input"]["command"].startswith("halt"):
    print(json.dumps({"decision": "block", "reason": "halt"}))
"#;

pub fn run(_: &Runtime) {
    let home = tempfile::tempdir().unwrap();
    let (script, event) = (home.path().join("hook.py"), home.path().join("event.json"));
    fs::write(&script, SCRIPT).unwrap();
    // Each side reads the default policy from a file, so that the log is all that differs.
    let [logging, silent] = ["", "audit.enabled = false\n"].map(|audit| {
        let home = tempfile::tempdir().unwrap();
        let config = home.path().join(".config/hookcell");
        fs::create_dir_all(&config).unwrap();
        let policy = [audit, hookcell::Config::DEFAULT_POLICY].concat();
        fs::write(config.join("hookcell.toml"), policy).unwrap();
        home
    });
    // The interpreter itself, past any version manager's shim. It runs without site packages.
    let found = Command::new("python3")
        .args(["-c", "import sys; print(sys.executable)"])
        .output();
    let python = String::from_utf8(found.unwrap().stdout).unwrap();

    let time = |command: &mut Command, index: usize| {
        let input = json!({"command": format!("grep -n \"café\" notes/{index}.md | head")});
        let text = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/srv/app",
                          "tool_name": "Bash", "tool_use_id": index.to_string(), "tool_input": input});
        fs::write(&event, text.to_string()).unwrap();
        // Cargo sets it, and each process would search those folders for its libraries.
        command.env_remove("LD_LIBRARY_PATH");
        command
            .stdin(File::open(&event).unwrap())
            .stderr(Stdio::inherit());
        timed(|| {
            let output = command.output().unwrap();
            assert!(
                output.status.success() && output.stdout.is_empty(),
                "{output:?}"
            );
        })
    };
    let [us, them, nothing] = race([
        &mut |index| {
            time(
                hookcell_tests::hookcell(home.path()).args(["hook", "claude-code"]),
                index,
            )
        },
        &mut |index| {
            time(
                Command::new(python.trim()).args(["-I", "-S"]).arg(&script),
                index,
            )
        },
        &mut |index| time(&mut Command::new("true"), index),
    ]);
    let work = "A whole `hookcell hook` process";
    row(work, &us, "A minimal Python hook", &them);
    row(work, &us, "`true`", &nothing);

    let hook_in = |home: &tempfile::TempDir, index: usize| {
        time(
            hookcell_tests::hookcell(home.path()).args(["hook", "claude-code"]),
            index,
        )
    };
    let [with_log, without] = race([&mut |index| hook_in(&logging, index), &mut |index| {
        hook_in(&silent, index)
    }]);
    row(
        work,
        &with_log,
        "The same with `audit.enabled = false`",
        &without,
    );
}
