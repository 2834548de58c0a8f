use serde_json::{Value, json};

use crate::json::tests::{random_text, random_value};
use crate::{Agent, Context, HostError, Identity, Json, JsonRef, Step, Transform};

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
fn strings_are_replaced_at_the_deepest_place_whose_path_holds_no_payload() {
    let args = Json::parse(r#"{"n":1.10,"content":{"Roe":["x","y"],"text":"z"}}"#).unwrap();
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
        replace(&["/target/content/text"]).unwrap(),
        r#"$target.content.text = "\"""#
    );
    assert_eq!(
        replace(&["/target/content/Roe/1"]).unwrap(),
        r#"$target.content = {"Roe":["x","\""],"text":"z"}"#
    );
    assert_eq!(
        replace(&["/target/content/text", "/target/content/Roe/0"]).unwrap(),
        r#"$target.content = {"Roe":["\"","y"],"text":"\""}"#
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

/// Compares all that the index answers, at every node.
fn assert_same_index(fast: JsonRef<'_>, slow: JsonRef<'_>) {
    let read = |json: JsonRef<'_>| {
        let texts = [json.text(), &json.compact(), &json.canonical()].map(str::to_owned);
        let lengths = (json.items().len(), json.members().len());
        (
            json.id(),
            json.kind(),
            texts,
            lengths,
            json.has_wide_integer(),
        )
    };
    assert_eq!(read(fast), read(slow));
    for (fast, slow) in fast.items().zip(slow.items()) {
        assert_same_index(fast, slow);
    }
    for ((key, member), (slow_key, slow)) in fast.members().zip(slow.members()) {
        assert_eq!(key, slow_key);
        assert_eq!(fast.get(key).map(JsonRef::id), Some(member.id()));
        assert_same_index(member, slow);
    }
}

/// A context with its members in any order and spacing. Its extensions may repeat its target.
fn random_context(rng: &mut fastrand::Rng) -> Context {
    let args = json!({"a": "old", random_text(rng) + "k": random_value(rng, 2)});
    let step = match rng.u32(..3) {
        0 => Step::pre_tool_call("1", "tool", &args),
        1 => Step::post_tool_call("1", "tool", &args, &args, false),
        _ => Step::output(&args),
    };
    let step = match rng.u32(..5) {
        0 => step,
        1 => step.with("extensions", json!({})),
        2 => step.with("extensions", &args),
        3 => step.with(
            "extensions",
            json!({"args": args, "value": {"a": u64::MAX}}),
        ),
        _ => step.with("extensions", json!({"value": random_value(rng, 2)})),
    };
    let built = build(step.with(&(random_text(rng) + "k"), random_value(rng, 2)));
    let gap = *rng.choice(&["", " \n"]).unwrap();
    let mut members =
        Vec::from_iter(
            built
                .json()
                .view()
                .members()
                .map(|(key, member)| match rng.u32(..6) {
                    0 => format!("{}:{gap}{}", json!(key), member.pretty()),
                    _ => format!("{}:{gap}{}", json!(key), member.text()),
                }),
        );
    rng.shuffle(&mut members);
    Context::parse(format!("{gap}{{{}{gap}}}{gap}", members.join(",")).as_bytes()).unwrap()
}

#[test]
fn setting_an_extension_gives_what_parsing_the_whole_context_again_would() {
    let mut rng = fastrand::Rng::with_seed(11);
    let (mut set, mut refused) = (0, 0);
    for _ in 0..300 {
        let mut context = random_context(&mut rng);
        for _ in 0..4 {
            let names = ["args", "value", "a", "é\"\n"];
            let [namespace, key] = [(); 2].map(|()| *rng.choice(&names).unwrap());
            let new = match rng.u32(..8) {
                0 => Json::parse("[ 18446744073709551617 ]").unwrap(),
                _ => Json::of(&random_value(&mut rng, 2)).unwrap(),
            };
            let whole = context.json().view();
            let text = whole.with_member(&["extensions", namespace, key], new.text());
            let fast = context.with_extension(namespace, key, &new);
            let Some(text) = text else {
                assert!(fast.is_err());
                refused += 1;
                continue;
            };
            let (fast, slow) = (fast.unwrap(), Context::parse(text.as_bytes()).unwrap());
            assert_eq!(fast.json().to_string(), slow.json().to_string());
            let reread = Context::parse(fast.json().text().as_bytes()).unwrap();
            assert_same_index(fast.json().view(), reread.json().view());
            assert_same_index(fast.target(), reread.target());
            assert_same_index(fast.mirror(), reread.mirror());
            let inside = if fast.tool_name().is_some() {
                "/target/a"
            } else {
                "/target/content/a"
            };
            let edit =
                |context: &Context| context.with_value(inside, &new).unwrap().json().to_string();
            assert_eq!(edit(&fast), edit(&slow));
            (context, set) = (fast, set + 1);
        }
    }
    assert!(set > 800 && refused > 20, "{set} set, {refused} refused");
}

#[test]
fn an_extension_may_not_take_the_context_past_128_levels() {
    let set = |levels: usize| {
        let nested = Json::parse("[".repeat(levels) + &"]".repeat(levels)).unwrap();
        call(json!({})).with_extension("a", "b", &nested)
    };
    assert!(set(125).is_ok());
    assert_eq!(
        set(126).unwrap_err().to_string(),
        "nested deeper than 128 levels"
    );
}
