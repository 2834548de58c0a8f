//! `eval` and `serve`, whose caller builds whole contexts.

use hookcell_tests::service::Replica;
use serde_json::{Value, json};

use super::step::{Comparison, Step};
use super::trial::{SESSION, Trial, json_lines};

const LARGEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub fn play_eval(trial: &Trial) -> Vec<Comparison> {
    play(trial, |contexts| {
        json_lines(&trial.run(&["eval"], contexts).stdout)
    })
}

pub fn play_serve(trial: &Trial) -> Vec<Comparison> {
    let replica = Replica::start(
        trial.home.path(),
        &["--config", trial.config.to_str().unwrap()],
    );
    let emit = |context: &Value| replica.emit(&context.to_string()).json();
    play(trial, |contexts| contexts.iter().map(emit).collect())
}

fn play(trial: &Trial, judge: impl FnOnce(&[Value]) -> Vec<Value>) -> Vec<Comparison> {
    let steps = Vec::from_iter(trial.steps().iter().map(conforming));
    let outcomes = judge(&Vec::from_iter(steps.iter().enumerate().map(context)));
    steps
        .iter()
        .zip(&outcomes)
        .map(|(step, outcome)| step.compare_outcome(outcome))
        .collect()
}

/// The contract asks whoever builds a context to quote wide integers, and to give each message a content.
fn conforming(step: &Step) -> Step {
    let mut step = step.clone();
    let values = step
        .args
        .values_mut()
        .chain(&mut step.result)
        .chain(&mut step.target);
    values.for_each(quote_wide_integers);
    for message in step
        .messages
        .iter_mut()
        .flat_map(|list| list.as_array_mut().unwrap())
    {
        message
            .as_object_mut()
            .unwrap()
            .entry("content")
            .or_insert(Value::Null);
    }
    step
}

fn quote_wide_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(quote_wide_integers),
        Value::Object(members) => members.values_mut().for_each(quote_wide_integers),
        _ if value
            .as_i64()
            .is_some_and(|n| n.unsigned_abs() > LARGEST_SAFE_INTEGER) =>
        {
            *value = value.to_string().into();
        }
        _ => {}
    }
}

pub fn context((sequence, step): (usize, &Step)) -> Value {
    let target = step.own_target();
    let call = json!({"id": step.call_id, "name": step.tool, "args": step.args});
    let mut context = match step.point() {
        "agent_startup" => json!({"agent_init": target}),
        "agent_shutdown" => json!({"summary": target}),
        "pre_model_call" => json!({"model": {"id": "model"}, "messages": target}),
        "pre_tool_call" => json!({"tool_call": call}),
        _ => json!({"tool_call": call, "tool_result": {"value": target, "is_error": false}}),
    };
    let Value::Object(envelope) = json!({
        "spec": "agent-hooks/0.1", "interception_point": step.point(), "sequence": sequence,
        "timestamp": "2026-01-01T00:00:00Z", "agent": {"id": "a", "framework": "test"},
        "session": {"id": SESSION}, "target": target, "extensions": step.extensions(),
    }) else {
        unreachable!()
    };
    context.as_object_mut().unwrap().extend(envelope);
    context
}
