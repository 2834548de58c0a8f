//! `hook gemini-cli`, with one process for each event.

use serde_json::{Value, json};

use super::hook;
use super::step::{Comparison, Effect, Step};
use super::trial::{Trial, json_lines};

pub fn play(trial: &Trial) -> Vec<Comparison> {
    let send = |step: &Step| {
        let output = trial.run(&["hook", "gemini-cli"], &[event(step)]);
        assert!(output.status.success(), "{output:?}");
        effect(step, &json_lines(&output.stdout).pop().unwrap_or_default())
    };
    let effects = Vec::from_iter(trial.steps().iter().map(send));
    trial.compare_records(trial.audited(), effects)
}

pub fn event(step: &Step) -> Value {
    let mut event = hook::event(step);
    event.as_object_mut().unwrap().remove("tool_use_id");
    if let Some(result) = &step.result {
        event["hook_event_name"] = json!("AfterTool");
        event["tool_response"] = json!({"llmContent": result});
    } else if !step.tool.is_empty() {
        event["hook_event_name"] = json!("BeforeTool");
    }
    event
}

fn effect(step: &Step, reply: &Value) -> Effect {
    if step.tool.is_empty() {
        return Effect::NotShown;
    }
    let Some(reason) = reply["reason"].as_str() else {
        let rewritten = reply["hookSpecificOutput"].get("tool_input");
        return Effect::Proceeds(rewritten.cloned().unwrap_or_else(|| step.own_target()));
    };
    // A rewritten result comes as the reason for a deny.
    match reason.split_once("Its output follows.\n\n") {
        Some((_, text)) if step.own_target().is_string() => Effect::Proceeds(json!(text)),
        Some((_, text)) => Effect::Proceeds(serde_json::from_str(text).unwrap()),
        None => Effect::Blocked,
    }
}
