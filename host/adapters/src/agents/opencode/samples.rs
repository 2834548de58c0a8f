//! Plays the plugin's part for `doctor`: writes events, and reads replies.

use std::time::Duration;

use serde_json::{Value, json};

use super::plugin::Hook;
use crate::agents::check::{Invocation, Reaction, Sample, SampleKind};
use crate::agents::timeouts::DEFAULT_TIMEOUT_SECONDS;

pub fn invocation(hook: Option<Hook>, sample: Sample) -> Invocation {
    let call = |command| json!({"tool": "bash", "callID": "1", "args": {"command": command}});
    let (event, mut payload) = match sample.kind {
        SampleKind::SessionStart => ("session.start", json!({})),
        SampleKind::Prompt(text) => ("prompt", json!({"text": text})),
        SampleKind::BeforeCommand(command) => ("tool.before", call(command)),
        SampleKind::AfterCommand { command, output } => {
            let mut result = call(command);
            result["result"] = format!("{output}\n").into();
            ("tool.after", result)
        }
        SampleKind::SessionEnd => ("session.end", json!({})),
    };
    payload["event"] = event.into();
    payload["sessionID"] = sample.session_id.into();
    payload["directory"] = sample.cwd.into();

    let (command, seconds) = hook.map(|it| (it.command, it.timeout_seconds)).unzip();
    Invocation {
        event,
        shell: "/bin/sh".into(),
        command,
        timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()),
        payload,
    }
}

pub fn reaction(reply: &Value) -> Reaction {
    match reply["block"].as_str() {
        Some(reason) => Reaction::Blocks(reason.into()),
        None if reply.get("target").is_some() => Reaction::Rewrites,
        None => Reaction::Proceeds,
    }
}
