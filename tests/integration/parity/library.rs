//! The Rust library.

use hookcell::{Config, Step as HostStep};
use serde_json::json;

use super::step::{Comparison, Step};
use super::trial::{SESSION, Trial};

pub fn play(trial: &Trial) -> Vec<Comparison> {
    hookcell::executor::single_threaded()
        .unwrap()
        .block_on(async {
            let builder = hookcell_tests::builder(Config::from_file(&trial.config).unwrap());
            let session = builder.load().await.unwrap().session(SESSION);
            let mut comparisons = Vec::new();
            for step in trial.steps() {
                let outcome = session
                    .emit(host_step(step).with("extensions", step.extensions()))
                    .await;
                comparisons.push(step.compare_outcome(&json!(outcome)));
            }
            comparisons
        })
}

pub fn host_step(step: &Step) -> HostStep {
    let Step {
        call_id,
        tool,
        args,
        result,
        ..
    } = step;
    match step.point() {
        "agent_startup" => HostStep::agent_startup([""; 0]),
        "agent_shutdown" => HostStep::agent_shutdown("completed"),
        "pre_model_call" => HostStep::pre_model_call("model", &step.messages),
        "pre_tool_call" => HostStep::pre_tool_call(call_id, tool, args),
        _ => HostStep::post_tool_call(call_id, tool, args, result, false),
    }
}
