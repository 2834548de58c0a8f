use serde_json::{Value, json};

use crate::{Agent, Context, HostError, Identity, Json, Step, Transform};

fn build(step: Step) -> Context {
    step.into_context(&Agent::default(), "s", 3, usize::MAX)
        .unwrap()
}

fn call(args: Value) -> Context {
    build(Step::pre_tool_call("1", "tool", args))
}

fn value(context: &Context) -> Value {
    context.json().decode().unwrap()
}

fn refusal(context: &Value) -> String {
    Context::parse(context.to_string().as_bytes())
        .unwrap_err()
        .to_string()
}

#[test]
fn each_required_member_is_named_when_it_is_mistyped() {
    let valid = value(&build(Step::post_tool_call(
        "1",
        "tool",
        json!({}),
        "done",
        false,
    )));
    for (pointer, wrong) in [
        ("/spec", json!("agent-hooks/1")),
        ("/timestamp", json!("2026-01-01 00:00")),
        ("/timestamp", json!("2026-01-01T00:00:00Z[u-ca=secret]")),
        ("/timestamp", json!("2026-13-01T00:00:00Z")),
        ("/sequence", json!(-1)),
        ("/sequence", json!(1.5)),
        ("/agent/id", json!("")),
        ("/agent/framework", json!("Upper")),
        ("/session/id", json!("x".repeat(1025))),
        ("/tool_call/args", json!([])),
        ("/tool_result/is_error", json!("no")),
    ] {
        let mut context = valid.clone();
        *context.pointer_mut(pointer).unwrap() = wrong;
        let expected = format!("{} must be", pointer[1..].replace('/', "."));
        assert!(
            refusal(&context).starts_with(&expected),
            "{pointer}: {}",
            refusal(&context)
        );
    }
}

#[test]
fn a_target_must_equal_its_mirror_but_may_be_spelled_otherwise() {
    let mut context = value(&call(json!({"command": "ls", "n": 1})));
    context["target"]["n"] = json!(1.0);
    assert!(Context::parse(format!("{context:#}").as_bytes()).is_ok());
    context["target"]["command"] = json!("rm");
    assert_eq!(refusal(&context), "target differs from tool_call.args");
}

#[test]
fn a_transform_reaches_the_target_and_its_mirror_in_either_order() {
    let built = call(json!({"a": [{"b": "old"}], "z": 1}));
    let mirror_first = format!(r#"{{"tool_call":{},{}"#, value(&built)["tool_call"], {
        let mut rest = value(&built);
        rest.as_object_mut().unwrap().remove("tool_call");
        rest.to_string().split_off(1)
    });
    for context in [
        built.clone(),
        Context::parse(mirror_first.as_bytes()).unwrap(),
    ] {
        let after = value(
            &context
                .transformed(&Transform::new("$target.a[0].b", "new".into()))
                .unwrap(),
        );
        assert_eq!(after["target"], json!({"a": [{"b": "new"}], "z": 1}));
        assert_eq!(after["tool_call"]["args"], after["target"]);
    }
}

#[test]
fn equal_members_of_a_target_change_one_at_a_time() {
    let context = call(json!({"args": {"a": "old"}, "value": {"a": "old"}}));
    let after = value(
        &context
            .transformed(&Transform::new("$target.value.a", "new".into()))
            .unwrap(),
    );
    assert_eq!(
        after["target"],
        json!({"args": {"a": "old"}, "value": {"a": "new"}})
    );
}

#[test]
fn a_transform_that_cannot_be_applied_says_why() {
    let apply = |context: &Context, path: &str| {
        context
            .transformed(&Transform::new(path, "x".into()))
            .unwrap_err()
    };
    let context = call(json!({"list": [1]}));
    for path in [
        "$target.missing",
        "$target.list[1]",
        "$target.list.0",
        "$target[0]",
        "$target",
    ] {
        assert_eq!(apply(&context, path), HostError::TransformInvalid, "{path}");
    }
    let startup = build(Step::agent_startup(["a"]));
    assert_eq!(
        apply(&startup, "$target.tools_registered[0]"),
        HostError::TransformTargetForbidden
    );
}

#[test]
fn strings_are_replaced_at_the_deepest_place_that_a_path_can_name() {
    let args = Json::parse(r#"{"n":1.10,"deep":{"a b":["x","y"],"c":"z"}}"#).unwrap();
    let context = build(Step::pre_tool_call("1", "tool", &args));
    let replace = |pointers: &[&str]| {
        let changes: Vec<_> = pointers
            .iter()
            .map(|p| (p.to_string(), "\"".to_owned()))
            .collect();
        context
            .replace_strings(&changes)
            .map(|(path, value)| format!("{path} = {}", Json::parse(value).unwrap()))
    };
    assert_eq!(
        replace(&["/target/deep/c"]).unwrap(),
        r#"$target.deep.c = "\"""#
    );
    assert_eq!(
        replace(&["/target/deep/a b/1"]).unwrap(),
        r#"$target.deep = {"a b":["x","\""],"c":"z"}"#
    );
    assert_eq!(
        replace(&["/target/deep/c", "/target/deep/a b/0"]).unwrap(),
        r#"$target.deep = {"a b":["\"","y"],"c":"\""}"#
    );
    for refused in [
        &[][..],
        &["/target/n"],
        &["/targets"],
        &["/tool_call/name"],
        &["/target/none"],
    ] {
        assert_eq!(replace(refused), None, "{refused:?}");
    }
}

#[test]
fn a_value_outside_the_target_changes_alone_even_when_it_repeats_the_target() {
    let same = json!({"key": "old"});
    let context = build(Step::post_tool_call("1", "tool", &same, &same, false));
    let after = value(
        &context
            .with_value("/tool_call/args/key", &"new".into())
            .unwrap(),
    );
    assert_eq!(
        (&after["tool_call"]["args"], &after["target"]),
        (&json!({"key": "new"}), &same)
    );
}

#[test]
fn an_extension_joins_the_others_and_leaves_the_identity_alone() {
    let context = build(Step::input("hello").with("extensions", json!({"other": 1})));
    let after = context
        .with_extension("hookcell", "source_labels", &Json::of(&["a"]).unwrap())
        .unwrap();
    assert_eq!(
        value(&after)["extensions"],
        json!({"other": 1, "hookcell": {"source_labels": ["a"]}})
    );
    assert_eq!(
        Identity::default().of(&after).unwrap(),
        Identity::default().of(&context).unwrap()
    );
}

#[test]
fn a_wide_integer_has_no_identity_only_in_a_required_member() {
    let wide = Json::parse("[18446744073709551617]").unwrap();
    let identity = |step| Identity::default().of(&build(step));
    assert!(identity(Step::output(&wide)).is_err());
    assert!(
        identity(Step::post_tool_call(
            "1",
            "tool",
            json!({"id": 1_u64 << 53}),
            "",
            false
        ))
        .is_err()
    );
    assert!(identity(Step::output(1e21).with("extensions", &wide)).is_ok());
}

#[test]
fn a_keyed_identity_depends_on_its_key() {
    let context = call(json!({}));
    let keyed = |key: &[u8]| {
        Identity::hmac_sha256("k1", key)
            .unwrap()
            .of(&context)
            .unwrap()
            .unwrap()
    };
    assert_eq!(keyed(b"one"), keyed(b"one"));
    assert_ne!(keyed(b"one"), keyed(b"two"));
    for name in ["", "jcs-mine", "Upper", "1st"] {
        assert!(
            Identity::custom(name, |_| Ok(String::new())).is_err(),
            "{name}"
        );
    }
}
