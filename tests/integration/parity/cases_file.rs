//! `test`. It does the comparing itself, so each step becomes a case that must pass.

use serde_json::{Value, json};

use super::step::{Comparison, Step};
use super::trial::{SESSION, Trial};

pub fn play(trial: &Trial) -> Vec<Comparison> {
    let cases = Vec::from_iter(trial.steps().iter().enumerate().map(case));
    let text = toml::to_string(&json!({"case": cases})).unwrap();
    std::fs::write(trial.project.join("cases.toml"), text).unwrap();
    let output = trial.run(&["test"], &[]);
    let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let passed = |index| match report.contains(&format!("ok    step {index}\n")) {
        true => Ok(()),
        false => Err(report.clone()),
    };
    (0..cases.len()).map(passed).collect()
}

fn case((index, step): (usize, &Step)) -> Value {
    let mut case = match step.point() {
        "agent_startup" => json!({"startup": []}),
        "agent_shutdown" => json!({"shutdown": "completed"}),
        "pre_model_call" => json!({"messages": step.messages}),
        _ => json!({"tool": step.tool, "args": step.args, "result": step.result}),
    };
    // A case calls each deny of the host's own a failure.
    let is_hosts = step
        .reason
        .as_ref()
        .is_some_and(|reason| reason.starts_with("host_error:"));
    case["expect"] = json!(if is_hosts { "failure" } else { &step.expect });
    case["name"] = json!(format!("step {index}"));
    case["session"] = json!(SESSION);
    case["extensions"] = step.extensions();
    case["reason"] = json!(step.reason);
    case["target"] = json!(step.expected_target());
    case.as_object_mut()
        .unwrap()
        .retain(|_, value| !value.is_null());
    case
}
