//! The figures on public data. `--nocapture` shows them.

use hookcell_guest::{Value, json, testing};

use super::support::public_data;
use super::{EMAIL, mask};
use crate::Pii;

fn parse(line: &str) -> Value {
    serde_json::from_str(line).unwrap()
}

#[test]
fn masks_the_address_in_each_airline_result_that_holds_one() {
    let Some(traces) = public_data("traces/airline.jsonl") else {
        return;
    };
    let mut pii = testing::load::<Pii>(json!({})).unwrap();
    let mut masked = 0;
    for conversation in traces.lines().map(parse) {
        let messages = conversation["messages"].as_array().unwrap();
        for result in messages.iter().filter(|message| message["role"] == "tool") {
            let mut expected = result["content"].as_str().unwrap().to_owned();
            if expected.contains('@') {
                expected = expected.replace(parse(&expected)["email"].as_str().unwrap(), EMAIL);
                masked += 1;
            }
            let outcome = pii.run(testing::tool_result("tool", result["content"].clone()));
            assert_eq!(outcome.unwrap().target, expected);
        }
    }
    assert_eq!(masked, 61);
}

/// A value counts as masked only if none of its letters and digits is left.
#[test]
fn masks_the_labelled_values_and_leaves_other_texts() {
    const TYPES: [&str; 6] = [
        "EMAIL_ADDRESS",
        "PHONE_NUMBER",
        "CREDIT_CARD",
        "IBAN_CODE",
        "US_SSN",
        "IP_ADDRESS",
    ];
    let Some(labelled) = public_data("pii/labelled.jsonl") else {
        return;
    };
    let mut changed_in_all = 0;
    for (first, half) in ["even lines, used for tuning", "odd lines, kept aside"]
        .into_iter()
        .enumerate()
    {
        let (mut values, mut masked, mut clean, mut changed) = (0, 0, 0, 0);
        for sample in labelled.lines().skip(first).step_by(2).map(parse) {
            let text = sample["text"].as_str().unwrap();
            let mut spans = sample["spans"].as_array().unwrap().clone();
            spans.retain(|span| TYPES.iter().any(|kind| span["type"] == *kind));
            let result = mask(text);
            clean += usize::from(spans.is_empty());
            changed += usize::from(spans.is_empty() && result.is_some());
            values += spans.len();
            let kept = kept(text, result.as_deref().unwrap_or(text));
            let is_gone = |span: &&Value| {
                let offset = |name| span[name].as_u64().unwrap() as usize;
                let mut characters = text
                    .char_indices()
                    .take(offset("end"))
                    .skip(offset("start"));
                characters.all(|(at, c)| !c.is_alphanumeric() || !kept[at])
            };
            masked += spans.iter().filter(is_gone).count();
        }
        println!(
            "{half}: {masked} of {values} values masked, {changed} of {clean} other texts changed"
        );
        assert!(masked * 100 >= values * 92, "{half}");
        changed_in_all += changed;
    }
    assert!(changed_in_all <= 2);
}

/// Which bytes of `text` are still in `masked`.
fn kept(text: &str, masked: &str) -> Vec<bool> {
    let mut pieces = masked.split("[REDACTED:");
    let mut at = pieces.next().unwrap().len();
    let mut kept = vec![false; text.len()];
    kept[..at].fill(true);
    let mut pieces = pieces
        .map(|piece| piece.split_once(']').unwrap().1)
        .peekable();
    while let Some(piece) = pieces.next() {
        let is_last = pieces.peek().is_none();
        let start = if is_last {
            text.len() - piece.len()
        } else {
            at + text[at..].find(piece).unwrap()
        };
        at = start + piece.len();
        kept[start..at].fill(true);
    }
    kept
}
