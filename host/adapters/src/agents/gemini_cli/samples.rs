//! Plays Gemini CLI's part for `doctor`: writes events, and reads replies.

use serde_json::{Value, json};

use super::reply::OUTPUT_FOLLOWS;
use crate::agents::check::{Invocation, Reaction, Sample, SampleKind};
use crate::agents::claude_style::samples::of_event;
use crate::agents::claude_style::settings::HookSettings;

pub fn invocation(settings: &HookSettings, sample: Sample) -> Invocation {
    let call =
        |command| json!({"tool_name": "run_shell_command", "tool_input": {"command": command}});
    let (event, mut payload) = match sample.kind {
        SampleKind::SessionStart => ("SessionStart", json!({"source": "startup"})),
        SampleKind::Prompt(prompt) => ("BeforeAgent", json!({"prompt": prompt})),
        SampleKind::BeforeCommand(command) => ("BeforeTool", call(command)),
        SampleKind::AfterCommand { command, output } => {
            let mut result = call(command);
            result["tool_response"] = json!({"llmContent": format!("Output: {output}")});
            ("AfterTool", result)
        }
        SampleKind::SessionEnd => ("SessionEnd", json!({"reason": "exit"})),
    };
    payload["hook_event_name"] = event.into();
    payload["session_id"] = sample.session_id.into();
    payload["cwd"] = sample.cwd.into();
    Invocation {
        shell: "bash".into(),
        ..of_event(settings, event, payload)
    }
}

pub fn reaction(sample: Sample, reply: &Value) -> Reaction {
    let text = |key: &str| reply[key].as_str().unwrap_or_default().to_owned();
    if reply["hookSpecificOutput"].get("tool_input").is_some() {
        Reaction::Rewrites
    } else if reply["decision"] == "deny" && !text("reason").contains(OUTPUT_FOLLOWS) {
        Reaction::Blocks(text("reason"))
    } else if matches!(sample.kind, SampleKind::SessionStart) {
        Reaction::Blocks(text("systemMessage"))
    } else {
        Reaction::Proceeds
    }
}
