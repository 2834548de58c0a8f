//! What `install` asks an agent to run, and at which events.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::CstInputValue;

use crate::hook::{self, CodingAgent};

/// Codex warns of a longer timeout at `SessionEnd`, and cuts it to this.
const CODEX_END_SECONDS: u32 = 3;

/// The hook at one event.
pub struct Entry {
    pub event: &'static str,
    command: String,
    timeout: u32,
    /// Whether the agent is to block when the hook itself cannot run.
    pub fails_closed: bool,
}

impl Entry {
    pub fn handler(&self) -> CstInputValue {
        let members = [
            ("type", "command".into()),
            ("command", self.command.as_str().into()),
            ("timeout", CstInputValue::Number(self.timeout.to_string())),
        ];
        let on_failure = self.fails_closed.then(|| ("onFailure", "block".into()));
        let members = members.into_iter().chain(on_failure);
        CstInputValue::Object(members.map(|(key, value)| (key.into(), value)).collect())
    }
}

pub fn all(agent: CodingAgent, command: &str, timeout: u32) -> Vec<Entry> {
    let own: &[_] = match agent {
        CodingAgent::ClaudeCode => &["PostToolUseFailure", "PostToolBatch"],
        CodingAgent::Codex => &[],
    };
    let first = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
    ];
    let entry = |event| Entry {
        event,
        command: command.to_owned(),
        timeout: match (agent, event) {
            (CodingAgent::Codex, "SessionEnd") => CODEX_END_SECONDS,
            _ => timeout,
        },
        // With `onFailure`, Codex would loop at `Stop`, and would not run the hook at `SessionEnd`.
        fails_closed: !matches!(event, "Stop" | "SessionEnd"),
    };
    let events = [&first, own, &["Stop", "SessionEnd"]].concat();
    events.into_iter().map(entry).collect()
}

/// A line for the shell that depends on neither `PATH` nor the working directory.
pub fn command(
    agent: CodingAgent,
    config: Option<&Path>,
    plugins: Option<&Path>,
    timeout: u32,
) -> Result<String> {
    let program = std::env::current_exe().context("cannot find the path of hookcell itself")?;
    let mut words = vec![absolute(&program)?, "hook".into(), agent.name().into()];
    for (flag, path) in [("--config", config), ("--plugins", plugins)] {
        if let Some(path) = path {
            words.extend([flag.into(), absolute(path)?]);
        }
    }
    if timeout != hook::AGENT_TIMEOUT_SECONDS {
        words.extend([
            "--deadline-ms".into(),
            hook::deadline_ms(timeout).to_string(),
        ]);
    }
    Ok(shlex::try_join(words.iter().map(String::as_str))?)
}

fn absolute(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path)?;
    let text = whole.to_str().map(str::to_owned);
    text.with_context(|| format!("{} is not UTF-8, so JSON cannot hold it", whole.display()))
}

/// Whether `command` runs the hook for `agent`, from this copy of Hookcell or another.
pub fn is_ours(agent: CodingAgent, command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let Some(program) = words.first().map(Path::new) else {
        return false;
    };
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with("hookcell") || std::env::current_exe().is_ok_and(|own| own == program))
        && words.windows(2).any(|pair| pair == ["hook", agent.name()])
}
