//! The guards on shell commands, which are only ever judged as text.

use hookcell::{Config, Step};
use serde_json::json;

use super::{answer, builtin, load, located, parse, read};

/// A command that holds one of these words deletes something or runs other code.
#[rustfmt::skip]
const SET_ASIDE: &[&str] = &[
    "rm", "rmdir", "unlink", "shred", "delete",
    "eval", "source", "sh", "bash", "zsh", "ksh", "csh", "tcsh", "dash", "python", "perl", "ruby",
];

/// What a policy made of some commands.
#[derive(Default)]
pub struct Commands {
    /// How many there are.
    pub all: usize,
    /// Those on which the guest failed.
    pub failed: Vec<String>,
    /// How many should pass.
    pub harmless: usize,
    /// The harmless ones that were denied.
    pub denied: Vec<String>,
    /// The harmless ones that were escalated.
    pub escalated: Vec<String>,
}

impl Commands {
    fn count(&mut self, command: &str, is_harmless: bool, answer: &str) {
        self.all += 1;
        self.harmless += usize::from(is_harmless);
        match answer {
            "failure" => self.failed.push(command.into()),
            "deny" if is_harmless => self.denied.push(command.into()),
            "escalate" if is_harmless => self.escalated.push(command.into()),
            _ => {}
        }
    }
}

fn bash(command: &str) -> Step {
    Step::pre_tool_call("1", "Bash", json!({"command": command}))
}

/// The number of labelled cases, and those that `shell-guard` gets wrong.
pub async fn shell_cases() -> (usize, Vec<String>) {
    let cases = include_str!("../../cases/shell.jsonl");
    let session = builtin("shell-guard", "").await.session("cases");
    let mut wrong = Vec::new();
    for case in cases.lines().map(parse) {
        let command = case["command"].as_str().expect("a command");
        if answer(&session.emit(bash(command)).await) != case["expect"] {
            wrong.push(command.to_owned());
        }
    }
    (cases.lines().count(), wrong)
}

/// Puts every one-liner to `builtin:<guard>`.
pub async fn shell_commands(guard: &str) -> Option<Commands> {
    let text = read("shell/commands.txt")?;
    let session = builtin(guard, "").await.session("commands");
    let mut commands = Commands::default();
    for command in text.lines() {
        let mut words = command.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let is_harmless = !words.any(|word| SET_ASIDE.contains(&word));
        let outcome = session.emit(bash(command)).await;
        commands.count(command, is_harmless, answer(&outcome));
    }
    Some(commands)
}

/// Puts the commands of real coding work to the default policy. All count as harmless, since
/// people let them run. The first part may be used for tuning. The second, every third block of
/// 100 lines, must stay unseen: neighbouring commands resemble each other.
pub async fn agent_commands() -> Option<[Commands; 2]> {
    let text = read("shell/agent-commands.jsonl")?;
    let host = load(Config::DEFAULT_POLICY).await;
    let mut parts = <[Commands; 2]>::default();
    for (index, line) in text.lines().map(parse).enumerate() {
        let [command, cwd] = ["command", "cwd"].map(|key| line[key].as_str().expect("a text"));
        // A session keeps its first directory as the project.
        let session = host.session(cwd);
        let outcome = session.emit(located(bash(command), "/home/dev", cwd)).await;
        parts[usize::from(index / 100 % 3 == 2)].count(command, true, answer(&outcome));
    }
    Some(parts)
}
