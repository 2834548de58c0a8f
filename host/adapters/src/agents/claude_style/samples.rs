//! Plays the agent's part for `doctor`: writes events, and reads replies.

use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::check::{Invocation, Reaction, Sample, SampleKind};
use crate::agents::claude_style::settings::HookSettings;
use crate::agents::timeouts::DEFAULT_TIMEOUT_SECONDS;

/// What no hook in this format can cover.
pub const GAPS: &[&str] = &[
    "A prompt can be blocked, but not rewritten.",
    "What a permitted command goes on to do has no hook.",
];

/// `tool_response` puts a line of output in the shape that the agent's shell tool gives it.
pub fn invocation(
    settings: &HookSettings,
    sample: Sample,
    tool_response: fn(&str) -> Value,
) -> Invocation {
    let call = |command| json!({"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": command}});
    let (event, mut payload) = match sample.kind {
        SampleKind::SessionStart => ("SessionStart", json!({"source": "startup"})),
        SampleKind::Prompt(prompt) => ("UserPromptSubmit", json!({"prompt": prompt})),
        SampleKind::BeforeCommand(command) => ("PreToolUse", call(command)),
        SampleKind::AfterCommand { command, output } => {
            let mut result = call(command);
            result["tool_response"] = tool_response(output);
            ("PostToolUse", result)
        }
        SampleKind::SessionEnd => ("SessionEnd", json!({"reason": "other"})),
    };
    payload["hook_event_name"] = event.into();
    payload["session_id"] = sample.session_id.into();
    payload["cwd"] = sample.cwd.into();
    of_event(settings, event, payload)
}

/// How the hook that `settings` have at `event` is run for `payload`.
pub fn of_event(settings: &HookSettings, event: &'static str, payload: Value) -> Invocation {
    let hooks = settings.installed();
    let hook = hooks.iter().find(|hook| hook.event == event);
    let timeout = hook.and_then(|hook| hook.handler["timeout"].as_u64());
    let seconds = timeout.map(|units| units / u64::from(settings.dialect.per_second()));
    Invocation {
        event,
        shell: "/bin/sh".into(),
        command: hook.map(|hook| hook.command().to_owned()),
        timeout: Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS.into())),
        payload,
    }
}

pub fn reaction(sample: Sample, reply: &Value) -> Reaction {
    let specific = &reply["hookSpecificOutput"];
    let blocks = |reason: &Value| Reaction::Blocks(reason.as_str().unwrap_or_default().into());
    // After a tool, a block with no word to the user only replaces the output.
    let replaces_output = matches!(sample.kind, SampleKind::AfterCommand { .. })
        && !reply["systemMessage"].is_string();
    match specific["permissionDecision"].as_str() {
        Some("deny") => blocks(&specific["permissionDecisionReason"]),
        Some("ask") => Reaction::Asks,
        _ if reply["decision"] == "block" && !replaces_output => blocks(&reply["reason"]),
        _ if matches!(sample.kind, SampleKind::SessionStart) => blocks(&reply["systemMessage"]),
        _ if specific.get("updatedInput").is_some() => Reaction::Rewrites,
        _ => Reaction::Proceeds,
    }
}
