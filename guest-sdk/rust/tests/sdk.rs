//! The SDK as an author meets it.

use std::time::Duration;

use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{
    Context, Decision, Description, Interceptor, Need, Point, Result, Verdict, files, json, log,
};
use serde::Deserialize;

/// Does what the tool's name says.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Probe {
    verdict: Option<Verdict>,
    #[serde(default)]
    undeclared: bool,
}

impl Interceptor for Probe {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self> {
        Ok(settings)
    }

    fn describe(&self) -> Description {
        let description =
            Description::at([Point::AgentStartup, Point::PreToolCall, Point::PostToolCall]);
        let needs = [Need::State, Need::Files, Need::Transform].into_iter();
        needs
            .filter(|_| !self.undeclared)
            .fold(description, Description::need)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let window = context.session_state().expiring(Duration::from_secs(60));
        let append = |old: Option<&str>| Some(format!("{}x", old.unwrap_or_default()));
        match context.tool() {
            Some("count") => log(window.increment("calls", 1)),
            Some("append") => log(context
                .global_state()
                .update("text", append)
                .ok_or("gone")?),
            Some("read") => log(files::read_to_string(&context.target::<String>()?)?),
            Some("labels") => log(context.labels()?.join(",")),
            Some("children") => log(context.children("/target").join(",")),
            Some("shout") => {
                let shouted = context.rewrite_strings(|_, text| Some(text.to_uppercase()));
                return Ok(shouted.unwrap_or_else(Verdict::allow));
            }
            _ => {}
        }
        Ok(self.verdict.clone().unwrap_or_else(Verdict::allow))
    }
}

hookcell_guest::export!(Probe);

#[test]
fn a_settings_error_names_the_key() {
    let error = testing::load::<Probe>(json!({"verdict": {"decision": "deny", "reason": 7}}));
    let expected = "`verdict.reason`: invalid type: integer `7`, expected a string";
    assert_eq!(error.err().unwrap().to_string(), expected);
}

#[test]
fn strings_are_rewritten_under_any_key_and_only_if_they_change() -> Result<()> {
    let mut probe = testing::load::<Probe>(json!({}))?;
    let outcome = probe.run(tool_call(
        "shout",
        json!({"a/b~": ["x", {"": "y"}], "n": 1}),
    ))?;
    assert_eq!(outcome.target, json!({"a/b~": ["X", {"": "Y"}], "n": 1}));
    assert_eq!(probe.run(tool_result("shout", json!("x")))?.target, "X");
    assert_eq!(
        probe
            .run(tool_result("shout", json!("X")))?
            .verdict
            .decision(),
        Decision::Allow
    );
    Ok(())
}

#[test]
fn children_come_in_document_order() -> Result<()> {
    let outcome =
        testing::load::<Probe>(json!({}))?.run(tool_call("children", json!({"z": 1, "a/": 2})))?;
    assert_eq!(outcome.log, ["/target/z,/target/a~1"]);
    Ok(())
}

#[test]
fn a_counter_expires_a_window_after_its_creation() -> Result<()> {
    let mut probe = testing::load::<Probe>(json!({}))?;
    for expected in ["1", "2", "1"] {
        assert_eq!(probe.run(tool_call("count", json!({})))?.log, [expected]);
        probe.advance(Duration::from_secs(40));
    }
    Ok(())
}

#[test]
fn only_global_state_crosses_sessions() -> Result<()> {
    let mut probe = testing::load::<Probe>(json!({}))?;
    for (tool, second) in [("count", "1"), ("append", "xx")] {
        let mut context = tool_call(tool, json!({}));
        probe.run(context.clone())?;
        context["session"]["id"] = json!("other");
        assert_eq!(probe.run(context)?.log, [second]);
    }
    Ok(())
}

#[test]
fn files_are_read_only_within_the_directory() -> Result<()> {
    let mut probe = testing::load_with_files::<Probe>(json!({}), &[("a.txt", b"hello")])?;
    assert_eq!(
        probe.run(tool_result("read", json!("a.txt")))?.log,
        ["hello"]
    );
    for (path, problem) in [("../a.txt", "permission denied"), ("b.txt", "not found")] {
        let error = probe
            .run(tool_result("read", json!(path)))
            .unwrap_err()
            .to_string();
        assert!(error.contains(path) && error.contains(problem), "{error}");
    }
    Ok(())
}

#[test]
fn an_undeclared_use_fails_the_call() -> Result<()> {
    let mut probe = testing::load_with_files::<Probe>(json!({"undeclared": true}), &[("a", b"")])?;
    for (tool, need) in [
        ("count", "State"),
        ("read", "Files"),
        ("shout", "Transform"),
    ] {
        let error = probe.run(tool_result(tool, json!("a"))).unwrap_err();
        assert!(error.to_string().contains(need), "{error}");
    }
    Ok(())
}

#[test]
fn labels_come_back_only_from_actions_that_proceeded() -> Result<()> {
    for (decision, expected) in [("allow", "web"), ("deny", "")] {
        let verdict = json!({"decision": decision, "result_labels": ["web"]});
        let mut probe = testing::load::<Probe>(json!({"verdict": verdict}))?;
        probe.run(tool_result("fetch", json!("")))?;
        assert_eq!(probe.run(tool_call("labels", json!({})))?.log, [expected]);
    }
    Ok(())
}

#[test]
fn a_transform_applies_only_where_it_may() -> Result<()> {
    let verdict = json!({"decision": "transform", "transform": {"path": "$target[\"a\"][1].b"}});
    let mut probe = testing::load::<Probe>(json!({"verdict": verdict}))?;
    let target = json!({"a": [0, {"b": 1}]});
    let mut run = |point| probe.run(testing::context(point, target.clone()));
    assert_eq!(
        run(Point::PreToolCall)?.target,
        json!({"a": [0, {"b": null}]})
    );
    assert_eq!(
        run(Point::Output)?.target,
        target,
        "a point that it left out"
    );
    assert!(run(Point::AgentStartup).is_err());
    assert!(probe.run(tool_call("tool", json!({"a": []}))).is_err());
    Ok(())
}

#[test]
fn what_the_host_must_judge_deserialises_and_fails_the_check() {
    for written in [
        json!({"decision": "deny", "reason": "host_error:mine"}),
        json!({"decision": "allow", "warnings": [{"reason": "host_warning:mine"}]}),
        json!({"decision": "deny", "approval": 1}),
        json!({"decision": "transform", "transform": {"path": "$context.a"}}),
        json!({"decision": "transform", "transform": {"path": "$target..a"}}),
        json!({"decision": "allow", "evidence": {"other": 1}}),
        json!({"decision": "allow", "evidence": {"artefact": "a".repeat(10_240)}}),
    ] {
        assert!(
            Verdict::deserialize(&written).unwrap().check().is_err(),
            "{written}"
        );
    }
}

#[test]
fn a_verdict_of_mixed_kinds_does_not_deserialise() {
    for written in [
        json!({"decision": "allow", "approval": {}}),
        json!({"decision": "transform"}),
        json!({"decision": "deny", "transform": {"path": "$target"}}),
    ] {
        assert!(Verdict::deserialize(&written).is_err(), "{written}");
    }
}
