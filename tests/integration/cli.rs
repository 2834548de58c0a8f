//! The `hookcell` binary, run as a user runs it.

mod approvals;
mod audit;
mod authoring;
mod cases;
mod check;
mod demo;
mod eval;
mod formats;
pub mod manual;
mod paths;
mod processes;
mod replay;
mod replay_directories;
mod replay_history;
mod schema;
mod transcripts;
mod unread;
mod watching;

use std::ops::Deref;
use std::process::Command;

use serde_json::{Value, json};

use crate::scratch::{Run, ScratchDir};

const ALLOW: &str = "[[interceptor]]\nname = 'allow'\nsource = 'builtin:allow'\n";
const PII: &str = "[[interceptor]]\nname = 'pii'\nsource = 'builtin:pii'\n";
const DENY: &str = "{ decision = 'deny', reason = 'no' }";

/// An interceptor with these pairs of a condition and a verdict.
fn rules(name: &str, rules: &[(&str, &str)]) -> String {
    let rule = |(when, verdict): &(&str, &str)| {
        format!("[[interceptor.settings.rule]]\nwhen = '''{when} '''\nverdict = {verdict}\n")
    };
    let rules: String = rules.iter().map(rule).collect();
    format!("[[interceptor]]\nname = '{name}'\nsource = 'builtin:rules'\n{rules}")
}

/// A directory to run in.
struct Scratch(ScratchDir);

impl Deref for Scratch {
    type Target = ScratchDir;

    fn deref(&self) -> &ScratchDir {
        &self.0
    }
}

impl Scratch {
    fn new() -> Self {
        Self(ScratchDir::new())
    }

    fn with_config(config: &str) -> Self {
        let scratch = Self::new();
        scratch.write("hookcell.toml", config);
        scratch
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = hookcell_tests::hookcell(self.0.path());
        command.args(args).env_remove("CLICOLOR_FORCE");
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// The JSON report on `recording`.
    fn replay(&self, recording: impl ToString, flags: &[&str]) -> Value {
        self.write("chats", recording.to_string());
        let run = self.run(&[&["replay", "chats", "--json"], flags].concat());
        assert_eq!(run.code, 0, "{run:?}");
        serde_json::from_str(&run.out).unwrap()
    }
}

fn lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Allows, transforms and denies.
fn counts(of: &Value) -> [u64; 3] {
    ["allow", "transform", "deny"].map(|key| of[key].as_u64().unwrap())
}

fn user(content: &str) -> Value {
    json!({"role": "user", "content": content})
}

/// An OpenAI message with these ids, tools and argument strings.
fn calls(calls: &[(&str, &str, &str)]) -> Value {
    let call = |(id, name, args): &(&str, &str, &str)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": args}});
    json!({"role": "assistant", "tool_calls": Vec::from_iter(calls.iter().map(call))})
}

fn result(id: &str, content: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

fn answer(content: &str) -> Value {
    json!({"role": "assistant", "content": content})
}

fn assert_no_control_codes(text: &str) {
    let hostile = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert!(!text.contains(hostile), "{text:?}");
}
