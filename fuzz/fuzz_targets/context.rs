//! Contexts and their edits, against the same edits on a `serde_json::Value`.
//!
//! The index shares the children of members that repeat one another, so the target is also put
//! where it does not belong, and members come in any order.
#![no_main]

use hookcell_core::{Context, Identity, Json, Transform};
use hookcell_fuzz::{assert_indexed, generate, pointers, same, value};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

type Members = &'static [(&'static str, &'static str)];

/// A point, its mirror, the form of its target around a value `@`, and its other members around
/// the mirror `@`.
#[rustfmt::skip]
const POINTS: &[(&str, &str, &str, Members)] = &[
    ("pre_tool_call", "/tool_call/args", r#"{"args":@}"#, &[("tool_call", r#"{"id":"1","args":@,"name":"t"}"#)]),
    ("post_tool_call", "/tool_result/value", "@", &[("tool_result", r#"{"value":@,"is_error":false}"#), ("tool_call", r#"{"id":"1","name":"t","args":{}}"#)]),
    ("post_tool_call", "/tool_result/value", r#"{"value":@}"#, &[("tool_result", r#"{"is_error":true,"value":@}"#), ("tool_call", r#"{"id":"1","name":"t","args":@}"#)]),
    ("input", "/input", r#"{"role":"user","content":@}"#, &[("input", "@")]),
    ("output", "/output", r#"{"content":@,"value":@}"#, &[("output", "@")]),
    ("pre_model_call", "/messages", r#"[{"role":"user","content":@}]"#, &[("messages", "@"), ("model", r#"{"id":"m"}"#)]),
    ("post_model_call", "/response", r#"{"content":@,"finish_reason":"stop","tool_calls":[]}"#, &[("response", "@"), ("model", r#"{"id":"m"}"#)]),
];
const ENVELOPE: Members = &[
    ("spec", r#""agent-hooks/0.1""#),
    ("timestamp", r#""2026-01-01T00:00:00Z""#),
    ("sequence", "0"),
    ("agent", r#"{"id":"a","framework":"f"}"#),
    ("session", r#"{"id":"s"}"#),
];
const DECOYS: Members = &[
    ("extensions", r#"{"args":@,"value":@}"#),
    ("other", r#"{"value":@,"args":{"args":@}}"#),
    ("messages", "@"),
    ("response", r#"{"value":@}"#),
];

/// A context's text, and the pointer of its mirror.
fn context_text(input: &mut Unstructured<'_>) -> Result<(String, &'static str)> {
    let &(point, mirror, form, own) = input.choose(POINTS)?;
    let target = form.replace('@', &generate::value(input, 2)?);
    let copy = match (input.int_in_range(0..=7)?, Json::parse(&*target)) {
        (7, _) => form.replace('@', &generate::value(input, 2)?),
        (6, Ok(json)) => json.view().pretty(),
        _ => target.clone(),
    };
    let point = format!("\"{point}\"");
    let mut members = [ENVELOPE, own, &[("interception_point", &point)]].concat();
    for decoy in DECOYS {
        if input.arbitrary()? && members.iter().all(|(key, _)| *key != decoy.0) {
            members.push(*decoy);
        }
    }
    let members = members
        .iter()
        .map(|(key, form)| (format!("\"{key}\""), form.replace('@', &copy)))
        .chain([("\"target\"".to_owned(), target)]);
    Ok((generate::object(input, members.collect())?, mirror))
}

/// Checks the outcome of an edit. It may fail only if what it should make is no valid context.
fn settle(edited: Option<Context>, expected: &Value) -> Option<Context> {
    let Some(context) = edited else {
        let reread = Context::parse(expected.to_string().as_bytes());
        assert!(reread.is_err(), "{expected}");
        return None;
    };
    let read = value(context.json().view());
    assert!(same(&read, expected), "{read}\n{expected}");
    assert_indexed(context.json().view(), &read);
    assert_indexed(context.target(), &read["target"]);
    match Identity::jcs_sha256().of(&context) {
        Ok(ours) => {
            let reference = agent_hooks::context_identity(read.as_object().unwrap());
            assert_eq!(ours, Some(reference.unwrap()));
        }
        Err(_) => assert!(context.json().view().has_wide_integer()),
    }
    Some(context)
}

fn edit(input: &mut Unstructured<'_>, context: &Context, mirror: &str) -> Result<Option<Context>> {
    let mut expected = value(context.json().view());
    let Ok(new) = Json::parse(generate::value(input, 2)?) else {
        return Ok(None);
    };
    let mut put = |pointer: &str, new: Value| {
        let within =
            |root| Some(pointer.strip_prefix(root)?).filter(|r| r.is_empty() || r.starts_with('/'));
        let places = match within("/target").or(within(mirror)) {
            Some(rest) => vec![format!("/target{rest}"), format!("{mirror}{rest}")],
            None => vec![pointer.to_owned()],
        };
        for place in places {
            *expected.pointer_mut(&place).unwrap() = new.clone();
        }
    };
    let target = value(context.target());
    let edited = match input.int_in_range(0..=3)? {
        0 => {
            let pointer = input.choose_iter(pointers(&value(context.json().view())))?;
            put(&pointer, value(new.view()));
            context.with_value(&pointer, &new)
        }
        1 => {
            let pointer = input.choose_iter(pointers(&target))?;
            let step = |token: &str| match token.parse::<usize>() {
                Ok(index) => format!("[{index}]"),
                Err(_) => format!("[\"{token}\"]"),
            };
            let steps: String = pointer.split('/').skip(1).map(step).collect();
            let path = format!("$target{steps}");
            let edited = context.transformed(&Transform::new(&*path, new.clone()));
            let applied = agent_hooks::apply_transform_path(target, &path, value(new.view()));
            // The reference takes an empty name in brackets, which the contract does not.
            let Some(target) = applied.ok().filter(|_| !path.contains(r#"[""]"#)) else {
                assert!(edited.is_err());
                return Ok(None);
            };
            put("/target", target);
            edited.ok()
        }
        2 => {
            let mut changes = Vec::new();
            for pointer in pointers(&target) {
                if target.pointer(&pointer).unwrap().is_string() && input.arbitrary()? {
                    let text: String = serde_json::from_str(&generate::string(input)?).unwrap();
                    put(&format!("/target{pointer}"), json!(text));
                    changes.push((format!("/target{pointer}"), text));
                }
            }
            let Some((path, value)) = context.replace_strings(&changes) else {
                assert!(changes.is_empty());
                return Ok(None);
            };
            context
                .transformed(&Transform::new(path, Json::parse(value).unwrap()))
                .ok()
        }
        _ => {
            let names = ["args", "value", "content", "a\"/"];
            let (namespace, key) = (*input.choose(&names)?, *input.choose(&names)?);
            let edited = context.with_extension(namespace, key, &new);
            let way = [
                expected.get("extensions"),
                expected["extensions"].get(namespace),
            ];
            if !way.into_iter().flatten().all(Value::is_object) {
                assert!(edited.is_err());
                return Ok(None);
            }
            expected["extensions"][namespace][key] = value(new.view());
            edited.ok()
        }
    };
    Ok(settle(edited, &expected))
}

fn run(input: &mut Unstructured<'_>) -> Result<()> {
    let (text, mirror) = context_text(input)?;
    let parsed = Context::parse(text.as_bytes()).ok();
    // `Json::parse` shares nothing, so it says what the text means without that shortcut.
    let agrees = Json::parse(&*text)
        .is_ok_and(|plain| plain.get("target") == plain.view().pointer(mirror).unwrap());
    assert_eq!(parsed.is_some(), agrees, "{text}");
    let Some(mut context) = parsed else {
        return Ok(());
    };
    let expected: Value = serde_json::from_str(&text).unwrap();
    assert!(same(&expected["target"], expected.pointer(mirror).unwrap()));
    settle(Some(context.clone()), &expected);
    for _ in 0..input.int_in_range(1..=3)? {
        context = edit(input, &context, mirror)?.unwrap_or(context);
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    run(&mut Unstructured::new(bytes)).ok();
});
