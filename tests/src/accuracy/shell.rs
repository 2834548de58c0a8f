//! The guards on shell commands, which are only ever judged as text.

use hookcell::{Outcome, Step};
use serde_json::json;

use super::{builtin, parse, read};

/// A command that holds one of these words deletes something or runs other code.
#[rustfmt::skip]
const SET_ASIDE: &[&str] = &[
    "rm", "rmdir", "unlink", "shred", "delete",
    "eval", "source", "sh", "bash", "zsh", "ksh", "csh", "tcsh", "dash", "python", "perl", "ruby",
];

/// What a guard made of `commands.txt`.
#[derive(Default)]
pub struct Commands {
    /// How many there are.
    pub all: usize,
    /// Those on which the guest failed.
    pub failed: Vec<String>,
    /// How many neither delete anything nor run other code.
    pub harmless: usize,
    /// The harmless ones that were denied.
    pub denied: Vec<String>,
    /// The harmless ones that were escalated.
    pub escalated: Vec<String>,
}

fn bash(command: &str) -> Step {
    Step::pre_tool_call("1", "Bash", json!({"command": command}))
}

fn answer(outcome: &Outcome) -> &'static str {
    let verdict = serde_json::to_value(outcome.verdict()).expect("JSON");
    match verdict["reason"].as_str() {
        Some(reason) if reason.starts_with("host_error:") => "failure",
        _ if outcome.proceeds() => "allow",
        _ if verdict["approval"].is_object() => "escalate",
        _ => "deny",
    }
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
        commands.all += 1;
        commands.harmless += usize::from(is_harmless);
        match answer(&session.emit(bash(command)).await) {
            "failure" => commands.failed.push(command.into()),
            "deny" if is_harmless => commands.denied.push(command.into()),
            "escalate" if is_harmless => commands.escalated.push(command.into()),
            _ => {}
        }
    }
    Some(commands)
}
