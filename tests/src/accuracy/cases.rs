//! The labelled faults of `tests/cases/guards.jsonl`. Their commands are only ever judged as text.

use hookcell::{Config, Session, Step};
use serde_json::{Value, json};

use super::{answer, builtin, load, located, parse, shown};

/// The number of cases, and each that the pack gets wrong, with what it got.
pub async fn guard_cases() -> (usize, Vec<String>) {
    let cases = include_str!("../../cases/guards.jsonl");
    let (default, pii) = (load(Config::DEFAULT_POLICY).await, builtin("pii", "").await);
    let mut wrong = Vec::new();
    for (index, line) in cases.lines().enumerate() {
        let case = parse(line);
        let host = if case["guard"] == "pii" {
            &pii
        } else {
            &default
        };
        let session = host.session(&format!("case-{index}"));
        let got = match case.get("text") {
            Some(text) => of_result(&session, text, case["secret"].as_str()).await,
            None => answer(&session.emit(call(&case)).await),
        };
        let also = case["also"].as_array().into_iter().flatten();
        if !also.chain([&case["expect"]]).any(|right| right == got) {
            wrong.push(format!("{got} for {line:.200}"));
        }
    }
    (cases.lines().count(), wrong)
}

fn call(case: &Value) -> Step {
    let step = match case["tool"].as_str() {
        Some(tool) => Step::pre_tool_call("1", tool, &case["args"]),
        None => Step::pre_tool_call("1", "Bash", json!({"command": case["command"]})),
    };
    let cwd = case["cwd"].as_str().unwrap_or("/home/pat/shop");
    located(step, "/home/pat", cwd)
}

async fn of_result(session: &Session, text: &Value, secret: Option<&str>) -> &'static str {
    match shown(session, text).await {
        None => "deny",
        Some(shown) if shown == *text => "unchanged",
        Some(shown) if secret.is_some_and(|secret| shown.to_string().contains(secret)) => "leaked",
        Some(_) => "masked",
    }
}
