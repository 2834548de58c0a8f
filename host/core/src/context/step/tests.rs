use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{
    Agent, Context, Emitter, InterceptorSet, InvalidContext, Json, OnError, Outcome, Reply, Step,
    Verdict,
};

fn build(step: Step) -> Result<Context, InvalidContext> {
    step.into_context(&Agent::default(), "s", 0, usize::MAX)
}

fn member(step: Step, key: &str) -> Value {
    let context = build(step).unwrap();
    context.json().get(key).unwrap().decode().unwrap()
}

/// One interceptor that always gives this verdict.
struct Fixed(Arc<str>, Verdict);

impl InterceptorSet for Fixed {
    fn count(&self) -> usize {
        1
    }

    fn name_and_on_error(&self, _: usize) -> (&Arc<str>, OnError) {
        (&self.0, OnError::Deny)
    }

    async fn ask(&self, _: usize, _: &Context) -> Reply {
        Reply {
            result: Ok(self.1.clone()),
            started: None,
            elapsed: Duration::ZERO,
        }
    }

    async fn ask_all(&self, context: &Context) -> Vec<Reply> {
        vec![self.ask(0, context).await]
    }
}

/// Emits a step as a session does.
fn emit(mut step: Step, verdict: Verdict) -> Outcome {
    let original = step.quote_wide_integers(usize::MAX);
    let context = build(step).unwrap();
    let context = context.with_extension("hookcell", "project", &"/p".into());
    let mut outcome = Emitter::default()
        .emit(context.unwrap(), &Fixed("fixed".into(), verdict))
        .now_or_never()
        .unwrap();
    if let Some(original) = original {
        outcome.restore_wide_integers(&original);
    }
    outcome
}

#[test]
fn a_second_value_for_a_key_replaces_the_first() {
    let step = Step::input("hi")
        .with("tr\"ace", json!({"a": 1}))
        .with("tr\"ace", json!({"b": 2}));
    assert_eq!(member(step, "tr\"ace"), json!({"b": 2}));
}

#[test]
fn extensions_are_merged_by_namespace_and_key() {
    let first = json!({"hookcell": {"cwd": "/a", "tool": {"x": 1}}, "mine": {"k": 1}, "n": 1});
    let second = json!({"hookcell": {"tool": {"y": 2}, "home": "/h"}, "yours": {}, "n": {"k": 2}});
    let step = Step::input("hi")
        .with("extensions", first)
        .with("extensions", second);
    assert_eq!(
        member(step, "extensions"),
        json!({
            "hookcell": {"cwd": "/a", "tool": {"y": 2}, "home": "/h"},
            "mine": {"k": 1},
            "yours": {},
            "n": {"k": 2},
        })
    );
}

#[test]
fn a_later_value_does_not_hide_a_broken_one() {
    let twice = RawValue::from_string(r#"{"a":1,"a":2}"#.into()).unwrap();
    for (step, message) in [
        (
            Step::input("hi").with("extensions", HashMap::from([((1, 2), 3)])),
            "a value cannot be written as JSON",
        ),
        (
            Step::input("hi").with("extensions", twice),
            "in extensions: the object at byte 0 has a duplicate key",
        ),
    ] {
        let refusal = build(step.with("extensions", json!({}))).unwrap_err();
        assert_eq!(refusal.to_string(), message);
    }
}

#[test]
fn a_required_member_cannot_be_overridden() {
    for key in ["target", "session", "tool_call"] {
        let step = Step::pre_tool_call("1", "t", json!({})).with(key, json!({}));
        assert_eq!(
            build(step).unwrap_err().to_string(),
            format!(
                "{key} is a required member at pre_tool_call, and cannot be given as an optional one"
            )
        );
    }
    let elsewhere = Step::input("hi").with("model", json!({"id": "m"}));
    assert_eq!(member(elsewhere, "model"), json!({"id": "m"}));
}

#[test]
fn names_are_escaped() {
    let name = "a\"\\\n\0é";
    assert_eq!(
        member(Step::pre_tool_call(name, name, json!({})), "tool_call"),
        json!({"id": name, "name": name, "args": {}})
    );
}

const CALLS: &str = r#"[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[{"id":1234567890123456789}]},{"function_call":{},"role":"assistant"}]"#;

#[test]
fn a_message_that_only_calls_tools_gets_null_content_and_comes_back_as_given() {
    let step = Step::pre_model_call("m", Json::parse(CALLS).unwrap());
    let shown = member(step.clone(), "messages");
    assert_eq!(shown[1].get("content"), Some(&Value::Null));
    assert_eq!(shown[2].get("content"), Some(&Value::Null));

    let allowed = emit(step.clone(), Verdict::allow());
    assert_eq!(allowed.target().unwrap().text(), CALLS);

    let rewritten = emit(step, Verdict::transform("$target[0].content", "ho".into()));
    let mut expected = shown;
    expected[0]["content"] = json!("ho");
    assert_eq!(
        rewritten.target().unwrap().decode::<Value>().unwrap(),
        expected
    );
}

#[test]
fn any_other_message_needs_its_content() {
    for message in [
        json!({"role": "user"}),
        json!({"role": "assistant", "tool_calls": null}),
        json!({"tool_calls": []}),
    ] {
        let refusal = build(Step::pre_model_call("m", [message])).unwrap_err();
        assert!(refusal.to_string().starts_with("messages must be"));
    }
}

#[test]
fn the_size_limit_counts_the_context_as_interceptors_see_it() {
    for step in [
        Step::pre_model_call("m", Json::parse(CALLS).unwrap()),
        Step::output("x".repeat(1000)).with("trace", json!({})),
    ] {
        let size = build(step.clone()).unwrap().len();
        let within = |limit| step.clone().into_context(&Agent::default(), "s", 0, limit);
        assert!(within(size).is_ok());
        for limit in [size - 1, 10] {
            assert!(within(limit).unwrap_err().to_string().contains("larger"));
        }
    }
}

#[test]
fn wide_integers_pass_at_every_point_with_their_digits() {
    let wide = Json::parse(
        r#"{"id":-123456789012345678901,"same":"9007199254740993","n":9007199254740993}"#,
    )
    .unwrap();
    let wrapped = |text: &str| Json::parse(text.replace('@', wide.text())).unwrap();
    let calls = wrapped(r#"[{"name":"t","args":@}]"#);
    for step in [
        Step::input(&wide),
        Step::pre_model_call("m", wrapped(r#"[{"role":"user","content":@}]"#)),
        Step::post_model_call("m", &wide, &calls, "stop"),
        Step::post_model_call("m", "", &calls, "stop"),
        Step::pre_tool_call("1", "t", &wide),
        Step::post_tool_call("1", "t", &wide, "done", false),
        Step::post_tool_call("1", "t", &wide, u64::MAX, false),
        Step::output(&wide),
    ] {
        let given = step.target().unwrap();
        let outcome = emit(step, Verdict::allow());
        assert_eq!(outcome.target().map(Json::text), Some(given.text()));
    }
}

fn raw(text: &str) -> &RawValue {
    serde_json::from_str(text).unwrap()
}

#[test]
fn interceptors_see_a_replacement_character_for_half_of_a_surrogate_pair() {
    let step = Step::post_tool_call(
        "1",
        "t",
        raw(r#"{"a":"\ud83d"}"#),
        raw(r#"{"\ude00":1}"#),
        false,
    )
    .with("extensions", raw(r#"{"mine":{"a":"\ud83d"}}"#))
    .with("extensions", json!({"mine": {"b": 1}}));
    let context: Value = serde_json::from_str(build(step).unwrap().json().text()).unwrap();
    assert_eq!(context["target"], json!({"\u{fffd}": 1}));
    assert_eq!(context["tool_call"]["args"], json!({"a": "\u{fffd}"}));
    assert_eq!(
        context["extensions"]["mine"],
        json!({"a": "\u{fffd}", "b": 1})
    );
}

#[test]
fn halves_of_surrogate_pairs_pass_in_each_string_that_no_transform_changed() {
    let given =
        r#"{ "\uDE00": ["cut \ud83d", "\ufffd"], "id": 9007199254740993, "to": "a\ud83d" }"#;
    let target = |verdict| {
        let step = Step::post_tool_call("1", "t", json!({}), raw(given), false);
        emit(step, verdict).into_target().unwrap()
    };
    assert_eq!(target(Verdict::allow()).text(), given);
    let rewritten = target(Verdict::transform("$target.to", "b".into()));
    assert_eq!(rewritten.text(), given.replace(r"a\ud83d", "b"));

    let decoded: Value = rewritten.decode().unwrap();
    assert_eq!(decoded["\u{fffd}"][0], "cut \u{fffd}");
    assert_eq!(rewritten.view().canonical(), decoded.to_string());
}

#[test]
fn a_message_without_content_keeps_its_half_of_a_surrogate_pair() {
    let given = r#"[{"role":"assistant","tool_calls":["\ud83d"]}]"#;
    let outcome = emit(Step::pre_model_call("m", raw(given)), Verdict::allow());
    assert_eq!(outcome.into_target().unwrap().text(), given);
}

#[test]
fn keys_that_interceptors_could_not_tell_apart_are_refused() {
    assert!(build(Step::output(raw(r#"{"\ud83d":1,"\ud83e":2}"#))).is_err());
}
