//! `hookcell hook`, `install` and `doctor`, with the events and clients of real coding agents.

mod allow;
mod approvals;
#[cfg(target_os = "linux")]
mod clients;
mod copilot_cli;
mod default_log;
mod doctor;
mod evaluate_only;
mod events;
mod explain;
mod failures;
mod gemini_cli;
mod handover;
mod in_force;
mod install;
mod log;
#[cfg(target_os = "linux")]
mod manual;
#[cfg(target_os = "linux")]
mod memory;
mod opencode;
mod project;
#[cfg(target_os = "linux")]
mod read_only;
mod reinstall;
#[cfg(target_os = "linux")]
mod released;
mod results;
mod rewrites;
mod routing;
mod state;
mod stops;
#[cfg(target_os = "linux")]
mod system;
#[cfg(target_os = "linux")]
mod teams;
mod view;
mod wrapping;

use std::fs;
use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use hookcell_tests::samples::secret;
use serde_json::{Value, json};

use crate::scratch::{Run, ScratchDir, assert_has, assert_lacks, file_with};

const CLAUDE: &str = "claude-code";
const CODEX: &str = "codex";
const GEMINI: &str = "gemini-cli";
const AGENTS: [&str; 2] = [CLAUDE, CODEX];

const POLICY_FILE: &str = ".config/hookcell/hookcell.toml";
const STATE_FILE: &str = ".local/state/hookcell/state.db";
const DEFAULT_LOG: &str = ".local/state/hookcell/log/audit.jsonl";
const RUN_ALL: &str = "composition.profile = 'sequential/run_all'\n";
const AUDITED: &str = "audit.path = '~/audit.jsonl'\n";
const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'\n";
const PII: &str = "[[interceptor]]\nsource = 'builtin:pii'\nsettings.tool_arguments = 'mask'\n";
const SECRETS: &str = "[[interceptor]]\nsource = 'builtin:secrets'\n";
const BROKEN: &str = "[[interceptor]]\nsource = 'absent.wasm'\n";

/// A resolver that kills the hook which asks it.
const KILLER: &str =
    "approval = { resolver = 'command', command = ['sh', '-c', 'kill -KILL $PPID'] }\n";

const DENY: &str = "{ decision = 'deny', reason = 'forbidden', message = 'not here' }";
const ESCALATE: &str = "{ decision = 'deny', reason = 'risky', approval = {} }";
const BEFORE_TOOL: &str = "point == 'pre_tool_call'";
const AFTER_TOOL: &str = "point == 'post_tool_call'";

/// Claude Code's event for a command that printed [`secret`], and failed.
fn failure_with_secret() -> Value {
    let mut failure = event(CLAUDE, "PostToolUseFailure");
    failure["error"] = format!("Exit code 3\n{}", secret()).into();
    failure
}

/// An interceptor with one rule.
fn rule(name: &str, when: &str, verdict: &str) -> String {
    format!(
        "[[interceptor]]\nname = '{name}'\nsource = 'builtin:rules'\n\
         [[interceptor.settings.rule]]\nwhen = '''{when} '''\nverdict = {verdict}\n"
    )
}

fn rewrite(path: &str, value: impl Into<Value>) -> String {
    let value = value.into();
    format!("{{ decision = 'transform', transform = {{ path = '{path}', value = {value} }} }}")
}

/// An interceptor that is one of `tests/guests`.
fn guest(name: &str, keys: &str) -> String {
    let source = json!(hookcell_tests::guest(name));
    format!("[[interceptor]]\nsource = {source}\ntimeout_ms = 120000\n{keys}\n")
}

fn captured(agent: &str) -> PathBuf {
    let events = hookcell_tests::root().join("tests/cases/hook-events");
    events.join(agent)
}

/// What an agent really sent.
fn event(agent: &str, name: &str) -> Value {
    let file = captured(agent).join(format!("{name}.json"));
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn shell_event(agent: &str, command: &str) -> Value {
    let mut event = event(agent, "PreToolUse");
    event["tool_input"]["command"] = command.into();
    event
}

/// The event that ends the batch of `call`, with the one member that the hook needs.
fn batch_of(call: &Value) -> Value {
    json!({"hook_event_name": "PostToolBatch", "session_id": call["session_id"]})
}

fn settings_file(agent: &str) -> &'static str {
    match agent {
        CLAUDE => ".claude/settings.json",
        GEMINI => ".gemini/settings.json",
        _ => ".codex/hooks.json",
    }
}

/// A user's home directory. Commands run in its `project`.
struct Home(ScratchDir);

impl Deref for Home {
    type Target = ScratchDir;

    fn deref(&self) -> &ScratchDir {
        &self.0
    }
}

impl Home {
    fn new() -> Self {
        let home = Self(ScratchDir::new());
        fs::create_dir(home.path("project")).unwrap();
        home
    }

    fn with_policy(parts: &[&str]) -> Self {
        let home = Self::new();
        home.write(POLICY_FILE, parts.concat());
        home
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.join(name)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = hookcell_tests::hookcell(self.0.path());
        command.args(args).current_dir(self.path("project"));
        for inherited in [
            "ANTHROPIC_BASE_URL",
            "CLAUDE_CONFIG_DIR",
            "CLAUDE_PROJECT_DIR",
            "CODEX_HOME",
            "COPILOT_HOME",
            "COPILOT_PROJECT_DIR",
            "OPENCODE_PURE",
            "GEMINI_CLI_HOME",
            "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
            "BASH_ENV",
            "SHELL",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(inherited);
        }
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
            command.env_remove(proxy).env_remove(proxy.to_lowercase());
        }
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    #[track_caller]
    fn succeed(&self, args: &[&str]) -> Run {
        let run = self.run(args);
        assert_eq!(run.code, 0, "{run:?}");
        run
    }

    fn send(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::with_input(&mut self.command(args), input)
    }

    /// The hook's reply, or null if it printed nothing.
    #[track_caller]
    fn hook(&self, agent: &str, event: &Value) -> Value {
        self.send(&["hook", agent], event.to_string()).reply()
    }

    /// The lines of the default log's newest file.
    fn logged(&self) -> Vec<Value> {
        let line = |line| serde_json::from_str(line).unwrap();
        self.read(DEFAULT_LOG).lines().map(line).collect()
    }

    /// What `hookcell log --json` lists.
    #[track_caller]
    fn incidents(&self, flags: &[&str]) -> Vec<Value> {
        let out = self.succeed(&[&["log", "--json"], flags].concat()).out;
        out.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The records in the log that [`AUDITED`] names.
    fn records(&self) -> Vec<Value> {
        let record = |line| serde_json::from_str::<Value>(line).unwrap()["record"].take();
        self.read("audit.jsonl").lines().map(record).collect()
    }
}

/// The reason of a reply to `PreToolUse` with this decision.
#[track_caller]
fn decided<'a>(reply: &'a Value, decision: &str) -> &'a str {
    let specific = &reply["hookSpecificOutput"];
    assert_eq!(specific["hookEventName"], "PreToolUse", "{reply}");
    assert_eq!(specific["permissionDecision"], decision, "{reply}");
    specific["permissionDecisionReason"].as_str().unwrap()
}

fn new_input(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["updatedInput"]
}

fn new_output(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["updatedToolOutput"]
}
