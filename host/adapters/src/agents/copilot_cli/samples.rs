//! Plays the agent's part for `doctor`: writes events, and reads replies.

use std::time::Duration;

use serde_json::{Value, json};

use super::settings::{Handler, HookFile};
use crate::agents::check::{Invocation, Reaction, Sample, SampleKind};

pub fn invocation(hooks: &HookFile, sample: Sample) -> Invocation {
    let call = |command| json!({"toolName": "bash", "toolArgs": {"command": command}});
    let (event, mut payload) = match sample.kind {
        SampleKind::SessionStart => ("sessionStart", json!({"source": "new"})),
        SampleKind::Prompt(prompt) => ("userPromptSubmitted", json!({"prompt": prompt})),
        SampleKind::BeforeCommand(command) => ("preToolUse", call(command)),
        SampleKind::AfterCommand { command, output } => {
            let mut result = call(command);
            result["toolResult"] = json!({"resultType": "success", "textResultForLlm": output});
            ("postToolUse", result)
        }
        SampleKind::SessionEnd => ("sessionEnd", json!({"reason": "complete"})),
    };
    payload["sessionId"] = sample.session_id.into();
    payload["cwd"] = sample.cwd.into();

    let handlers = hooks.handlers();
    let handler = handlers.iter().find(|handler| handler.event == event);
    let seconds = handler.map_or(0.0, Handler::timeout_seconds);
    Invocation {
        event,
        // Copilot runs Bash with no start-up file.
        shell: "/bin/sh".into(),
        command: handler.map(Handler::line),
        timeout: Duration::try_from_secs_f64(seconds).unwrap_or_default(),
        payload,
    }
}

pub fn reaction(sample: Sample, reply: &Value) -> Reaction {
    let blocks = |reason: &Value| Reaction::Blocks(reason.as_str().unwrap_or_default().into());
    match reply["permissionDecision"].as_str() {
        Some("deny") => blocks(&reply["permissionDecisionReason"]),
        Some("ask") => Reaction::Asks,
        _ if reply["decision"] == "block" => blocks(&reply["reason"]),
        _ if matches!(sample.kind, SampleKind::SessionStart) => blocks(&reply["message"]),
        _ if reply.get("modifiedArgs").is_some() => Reaction::Rewrites,
        _ => Reaction::Proceeds,
    }
}
