//! What the tests of expressions assert.

use hookcell_guest::testing::{self, tool_call};
use hookcell_guest::{Decision, Result, Value, json};

use crate::Rules;

fn settings(when: &str) -> Value {
    json!({"rule": [{"when": when, "verdict": {"decision": "deny"}}]})
}

pub fn holds(when: &str, context: Value) -> Result<bool> {
    let outcome = testing::load::<Rules>(settings(when))?.run(context)?;
    Ok(outcome.verdict.decision() == Decision::Deny)
}

#[track_caller]
pub fn assert_hold(target: &Value, expressions: &[&str]) {
    for when in expressions {
        let result = holds(when, tool_call("tool", target.clone()));
        assert!(matches!(result, Ok(true)), "{when}: {result:?}");
    }
}

/// Each loads, and then has no value at all, whether true, false or of another type.
#[track_caller]
pub fn assert_fail(target: &Value, expressions: &[&str]) {
    for expression in expressions {
        let loaded = testing::load::<Rules>(settings(&format!("size([{expression}]) >= 0")));
        let mut rules = loaded.unwrap_or_else(|error| panic!("{expression}: {error}"));
        let result = rules.run(tool_call("tool", target.clone()));
        assert!(result.is_err(), "{expression}");
    }
}

#[track_caller]
pub fn assert_refused(problem: &str, expressions: &[&str]) {
    for when in expressions {
        let error = testing::load::<Rules>(settings(when)).err();
        let error = error.map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(problem), "{when}: {error}");
    }
}
