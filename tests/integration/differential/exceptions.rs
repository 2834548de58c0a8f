//! Where the contract's text sides against the SDK, and Hookcell follows the text.
//!
//! Each exception corrects the SDK's record from what the SDK itself saw. None reads Hookcell's.

use agent_hooks::Verdict;
use agent_hooks::composition::union_warnings;
use serde_json::{Value, json};

type Correction = fn(&mut Value, &[Verdict]);

#[rustfmt::skip]
pub const EXCEPTIONS: [(&str, Correction); 10] = [
    ("§10.3: `verdicts` is there even when empty", empty_verdicts),
    ("§10.3: `decided_by` names the consulted deny if the resolver fails", resolver_failure),
    ("§10.2, as we read it: no deny stays liftable once the identity is lost", wide_integer),
    ("§7.3: warnings outlast a failed transform", warnings_after_a_failed_transform),
    ("§7.3: a rejection's warnings join the union", warnings_of_a_rejection),
    ("§5.4: a deny carries no labels", labels_on_a_deny),
    ("§10.3: `decided_by` is null if an approval's transform fails", approved_transform_failure),
    ("§7.4: `fold_truncated` is set in `run_all`, and where nobody ran", fold_truncated),
    ("§10.3: a cut message has at most 256 bytes, with its `…`", cut_messages),
    ("§10.3: a record holds no payload, so a path ends before a key of the payload", cut_path),
];

fn reason_is(record: &Value, errors: &[&str]) -> bool {
    let is = |error| record["verdict"]["reason"] == format!("host_error:{error}");
    errors.iter().any(is)
}

fn profile(record: &Value) -> &str {
    record["composition"]["profile"].as_str().unwrap()
}

fn empty_verdicts(record: &mut Value, _: &[Verdict]) {
    if record["verdicts"].is_null() {
        record["verdicts"] = json!([]);
    }
}

fn wide_integer(record: &mut Value, _: &[Verdict]) {
    let lost = record["input_identity"].is_string() && record["enforced_identity"].is_null();
    if lost && record["verdict"]["approval"].is_object() {
        record["verdict"] = json!({"decision": "deny", "reason": "host_error:context_invalid"});
        record["decided_by"] = Value::Null;
    }
}

fn restore_warnings(record: &mut Value, returned: &[Verdict]) {
    let warnings = union_warnings(returned);
    if !warnings.is_empty() {
        record["verdict"]["warnings"] = json!(warnings);
    }
}

fn warnings_after_a_failed_transform(record: &mut Value, returned: &[Verdict]) {
    if reason_is(
        record,
        &[
            "transform_invalid",
            "transform_target_forbidden",
            "context_invalid",
        ],
    ) {
        restore_warnings(record, returned);
    }
}

fn warnings_of_a_rejection(record: &mut Value, returned: &[Verdict]) {
    if record["resolved_by"] == "rejection" {
        restore_warnings(record, returned);
    }
}

fn labels_on_a_deny(record: &mut Value, _: &[Verdict]) {
    let verdict = record["verdict"].as_object_mut().unwrap();
    if verdict["decision"] == "deny" {
        verdict.remove("result_labels");
    }
}

fn resolver_failure(record: &mut Value, _: &[Verdict]) {
    let errors = [
        "approval_resolver_failed",
        "approval_unresolved",
        "approval_identity_mismatch",
        "verdict_invalid",
        "context_invalid",
    ];
    if record["resolved_by"] != "rejection" || !reason_is(record, &errors) {
        return;
    }
    let slots = record["verdicts"].as_array().unwrap();
    record["decided_by"] = json!(match profile(record) {
        "sequential/first_deny" => Some(slots.len() - 1),
        "parallel/unanimous" => None,
        _ => slots.iter().position(|slot| slot["decision"] == "deny"),
    });
}

fn approved_transform_failure(record: &mut Value, _: &[Verdict]) {
    let failed = reason_is(record, &["transform_invalid", "transform_target_forbidden"]);
    if failed && record["resolved_by"] == "approval" {
        record["decided_by"] = Value::Null;
    }
}

fn fold_truncated(record: &mut Value, _: &[Verdict]) {
    let ran = record["verdicts"].as_array().unwrap().len();
    match (profile(record), ran) {
        ("sequential/run_all", _) | ("sequential/first_deny", 0) => {
            record["fold_truncated"] = json!(record["interceptors_registered"] != ran);
        }
        _ => {}
    }
}

fn cut_messages(record: &mut Value, _: &[Verdict]) {
    let cut = |holder: &mut Value| {
        if let Some(Value::String(message)) = holder.get_mut("message")
            && message.len() > 256
        {
            message.truncate(message.floor_char_boundary(256 - '…'.len_utf8()));
            message.push('…');
        }
    };
    let verdict = &mut record["verdict"];
    cut(verdict);
    let warnings = verdict.get_mut("warnings").and_then(Value::as_array_mut);
    warnings.into_iter().flatten().for_each(cut);
}

/// Of the keys in the cases' paths, only `content` is one that a record may show.
fn cut_path(record: &mut Value, _: &[Verdict]) {
    let arguments = usize::from(record["interception_point"] == "pre_tool_call");
    if let Some(Value::String(path)) = record.pointer_mut("/verdict/transform/path") {
        let is_payload = |step: &str| {
            let key = step.strip_prefix('.').or(step.strip_prefix("[\""));
            key.is_some_and(|key| !key.starts_with("content"))
        };
        let mut steps = path.match_indices(['.', '[']).skip(arguments);
        let end = steps.find(|(at, _)| is_payload(&path[*at..]));
        path.truncate(end.map_or(path.len(), |(at, _)| at));
    }
}
