//! `hook copilot-cli`, with one process for each event.

use serde_json::{Value, json};

use super::step::{Comparison, Effect, Step};
use super::trial::{SESSION, Trial, json_lines};

pub fn play(trial: &Trial) -> Vec<Comparison> {
    let send = |step: &Step| {
        let output = trial.run(&["hook", "copilot-cli"], &[event(step)]);
        assert!(output.status.success(), "{output:?}");
        effect(step, &json_lines(&output.stdout).pop().unwrap_or_default())
    };
    let effects = Vec::from_iter(trial.steps().iter().map(send));
    trial.compare_records(trial.audited(), effects)
}

/// The table's results are objects, so they stand where Copilot has text.
pub fn event(step: &Step) -> Value {
    let mut event = match step.point() {
        "agent_startup" => json!({"source": "new"}),
        "agent_shutdown" => json!({"reason": "complete"}),
        _ => json!({"toolName": step.tool, "toolArgs": step.args}),
    };
    event["sessionId"] = json!(SESSION);
    event["timestamp"] = json!(1);
    event["cwd"] = json!(step.cwd);
    if let Some(result) = &step.result {
        event["toolResult"] = json!({"resultType": "success", "textResultForLlm": result});
    }
    event
}

fn effect(step: &Step, reply: &Value) -> Effect {
    if step.tool.is_empty() {
        Effect::NotShown
    } else if reply.get("permissionDecision").is_some() || reply["decision"] == "block" {
        Effect::Blocked
    } else if let Some(text) = reply["modifiedResult"]["textResultForLlm"].as_str() {
        Effect::Proceeds(serde_json::from_str(text).unwrap())
    } else {
        let args = reply.get("modifiedArgs").cloned();
        Effect::Proceeds(args.unwrap_or_else(|| step.own_target()))
    }
}
