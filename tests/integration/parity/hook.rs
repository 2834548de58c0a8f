//! `hook`, with one process for each event.

use serde_json::{Value, json};

use super::step::{Comparison, Effect, Step};
use super::trial::{SESSION, Trial, json_lines};

pub fn play(trial: &Trial, agent: &str) -> Vec<Comparison> {
    let send = |step: &Step| {
        let output = trial.run(&["hook", agent], &[event(step)]);
        assert!(output.status.success(), "{output:?}");
        effect(step, &json_lines(&output.stdout).pop().unwrap_or_default())
    };
    let effects = Vec::from_iter(trial.steps().iter().map(send));
    trial.compare_records(trial.audited(), effects)
}

pub fn event(step: &Step) -> Value {
    let name = match step.point() {
        "agent_startup" => "SessionStart",
        "agent_shutdown" => "SessionEnd",
        "pre_tool_call" => "PreToolUse",
        "post_tool_call" => "PostToolUse",
        other => panic!("no hook sees {other}"),
    };
    let mut event = json!({"hook_event_name": name, "session_id": SESSION, "cwd": step.cwd});
    if !step.tool.is_empty() {
        event["tool_name"] = json!(step.tool);
        event["tool_use_id"] = json!(step.call_id);
        event["tool_input"] = json!(step.args);
    }
    if let Some(result) = &step.result {
        event["tool_response"] = result.clone();
    }
    event
}

fn effect(step: &Step, reply: &Value) -> Effect {
    let specific = &reply["hookSpecificOutput"];
    if step.tool.is_empty() {
        // The agents cannot be stopped at these events.
        Effect::NotShown
    } else if matches!(
        specific["permissionDecision"].as_str(),
        Some("deny" | "ask")
    ) {
        Effect::Blocked
    } else if reply["decision"] == "block" {
        // Codex takes a rewritten result as the reason for a block.
        let rewritten = serde_json::from_str(reply["reason"].as_str().unwrap());
        rewritten.map_or(Effect::Blocked, Effect::Proceeds)
    } else {
        let rewritten = specific
            .get("updatedInput")
            .or(specific.get("updatedToolOutput"));
        Effect::Proceeds(rewritten.cloned().unwrap_or_else(|| step.own_target()))
    }
}
