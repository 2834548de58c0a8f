//! `replay`. It carries nothing out and its records hold no target, so only verdicts are compared.

use serde_json::{Value, json};

use super::step::{Comparison, Effect, Step};
use super::trial::{SESSION, Trial, json_lines};

pub fn play_chat(trial: &Trial) -> Vec<Comparison> {
    let messages = |step: &Step| match step.point() {
        "pre_model_call" => {
            let answer = json!({"role": "assistant", "content": "Done"});
            [step.own_target().as_array().unwrap().as_slice(), &[answer]].concat()
        }
        _ => vec![message(step)],
    };
    let chat = Vec::from_iter(trial.steps()[1..].iter().flat_map(messages));
    let mut records = records(trial, &[json!({"messages": chat})]);
    // Each earlier answer in `messages` had a model call of its own. The step is the last of them.
    let is_model_call = |record: &Value| record["interception_point"] == "pre_model_call";
    let last = records
        .iter()
        .rfind(|record| is_model_call(record))
        .cloned();
    records.retain(|record| !is_model_call(record) || Some(record) == last.as_ref());
    compare(trial, records)
}

pub fn play_transcript(trial: &Trial) -> Vec<Comparison> {
    let entry = |step: &Step| {
        // A session's first entry is a prompt.
        let prompt = json!({"role": "user", "content": "Go"});
        let message = if step.startup { prompt } else { message(step) };
        json!({"type": message["role"], "sessionId": SESSION, "cwd": step.cwd, "message": message})
    };
    compare(
        trial,
        records(trial, &Vec::from_iter(trial.steps().iter().map(entry))),
    )
}

pub fn message(step: &Step) -> Value {
    let Step {
        call_id,
        tool,
        args,
        result,
        ..
    } = step;
    let (role, block) = match step.point() {
        "pre_tool_call" => (
            "assistant",
            json!({"type": "tool_use", "id": call_id, "name": tool, "input": args}),
        ),
        "post_tool_call" => (
            "user",
            json!({"type": "tool_result", "tool_use_id": call_id, "content": result}),
        ),
        other => panic!("a recording has no message for {other}"),
    };
    json!({"role": role, "content": [block]})
}

fn records(trial: &Trial, recording: &[Value]) -> Vec<Value> {
    let output = trial.run(&["replay", "-", "--records", "records.jsonl"], recording);
    assert!(output.status.success(), "{output:?}");
    json_lines(&std::fs::read(trial.project.join("records.jsonl")).unwrap())
}

fn compare(trial: &Trial, records: Vec<Value>) -> Vec<Comparison> {
    trial.compare_records(records, std::iter::repeat_with(|| Effect::NotShown))
}
