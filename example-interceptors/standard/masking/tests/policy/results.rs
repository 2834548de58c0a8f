use hookcell_guest::testing::{self, Outcome, tool_result};
use hookcell_guest::{Value, json};

use crate::{Guard, MASK, guard};

fn run(value: Value) -> Outcome {
    guard(json!({})).run(tool_result("read", value)).unwrap()
}

#[test]
fn the_message_says_that_the_value_is_still_there() {
    let verdict = run(json!("pin: 77771234")).verdict;
    let message = verdict.message().unwrap();
    assert!(message.starts_with("Masked: pin.") && message.contains("still in the file"));
    assert!(!message.contains("1234"));
}

#[test]
fn a_transform_is_best_effort_only_if_no_value_is_likely_real() {
    for (value, warnings) in [
        (json!(["55551234", 55559876]), vec!["best_effort"]),
        (json!(["55551234", 77771234]), vec![]),
        // Two matches that overlap become one mask.
        (json!(["555577771234"]), vec![]),
    ] {
        let outcome = run(value);
        assert_eq!(outcome.target[0], MASK);
        assert_eq!(
            Vec::from_iter(outcome.verdict.warnings().filter_map(|it| it.0)),
            warnings
        );
    }
}

#[test]
fn keys_and_numbers_are_masked_in_both_copies_of_a_result_and_no_member_is_lost() {
    let result = |data: Value| json!({"text": data.to_string(), "structuredContent": data});
    let outcome = run(result(json!({
        "77770001": {"77770001": 1, "n": 77771234},
        "77770002": 2,
        "77770003": [123456789, 1.5],
        "[REDACTED:pin#2]": 4,
    })));
    let expected = json!({
        MASK: {MASK: 1, "n": MASK},
        "[REDACTED:pin#3]": 2,
        "[REDACTED:pin#4]": [123456789, 1.5],
        "[REDACTED:pin#2]": 4,
    });
    assert_eq!(outcome.target["structuredContent"], expected);
    let text = outcome.target["text"].as_str().unwrap();
    assert_eq!(serde_json::from_str::<Value>(text).unwrap(), expected);
}

#[test]
fn keys_that_differ_only_in_their_escapes_stay_apart() {
    let text = r#"{"a 77770001": 1, "\u0061 77770002": 2, "a \u005bREDACTED:pin]": 3}"#;
    let masked: Value = serde_json::from_str(run(json!(text)).target.as_str().unwrap()).unwrap();
    assert_eq!(
        masked,
        json!({"a [REDACTED:pin#2]": 1, "a [REDACTED:pin#3]": 2, "a [REDACTED:pin]": 3})
    );
}

#[test]
fn a_listed_value_is_left_alone_and_its_neighbours_are_not() {
    let mut guard = guard(json!({"allow": ["77771234", "777700*", "*99", "7777"]}));
    let outcome = guard.run(tool_result(
        "read",
        json!("77771234 77770012 55551299 77771235"),
    ));
    assert_eq!(
        outcome.unwrap().target,
        format!("77771234 77770012 55551299 {MASK}")
    );
    for entry in ["", "*"] {
        assert!(testing::load::<Guard>(json!({"allow": [entry]})).is_err());
    }
}
