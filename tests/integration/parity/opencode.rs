//! `hook opencode`, with the events that its plugin sends.

use serde_json::{Value, json};

use super::step::{Comparison, Effect, Step};
use super::trial::{SESSION, Trial, json_lines};

pub fn play(trial: &Trial) -> Vec<Comparison> {
    let send = |step: &Step| {
        let output = trial.run(&["hook", "opencode"], &[event(step)]);
        assert!(output.status.success(), "{output:?}");
        let reply = json_lines(&output.stdout).pop().unwrap_or_default();
        match (reply.get("block"), reply.get("target")) {
            _ if step.tool.is_empty() => Effect::NotShown,
            (Some(_), _) => Effect::Blocked,
            (None, target) => {
                Effect::Proceeds(target.cloned().unwrap_or_else(|| step.own_target()))
            }
        }
    };
    let effects = Vec::from_iter(trial.steps().iter().map(send));
    trial.compare_records(trial.audited(), effects)
}

pub fn event(step: &Step) -> Value {
    let name = match step.point() {
        "agent_startup" => "session.start",
        "agent_shutdown" => "session.end",
        "pre_tool_call" => "tool.before",
        "post_tool_call" => "tool.after",
        other => panic!("no hook sees {other}"),
    };
    json!({
        "event": name, "sessionID": SESSION, "directory": step.cwd,
        "tool": step.tool, "callID": step.call_id, "args": step.args, "result": step.result,
    })
}
