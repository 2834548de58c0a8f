//! Rules of the contract for which the kit has no vector.

use std::time::Duration;

use hookcell::{
    ApprovalRequest, Config, HostError, InterceptorConfig, OnError, Outcome, Profile, Step,
};
use serde_json::{Value, json};

use super::script::{Answering, component};

fn playing(name: &str, rule: &Value) -> InterceptorConfig {
    let mut interceptor = component(name, &json!([rule]).to_string(), false);
    if rule["fault"] == "spin" {
        interceptor.timeout = Duration::from_millis(250);
    }
    interceptor
}

fn optional(name: &str, rule: &Value) -> InterceptorConfig {
    let mut interceptor = playing(name, rule);
    interceptor.on_error = OnError::Continue;
    interceptor
}

fn transform(path: &str, value: Value) -> Value {
    json!({"decision": "transform", "transform": {"path": path, "value": value}})
}

fn builder(profile: Profile, stack: &[InterceptorConfig]) -> hookcell::Builder {
    let mut config = Config::default();
    config.composition = profile.into();
    config.interceptors = stack.to_vec();
    hookcell_tests::builder(config).one_shot()
}

fn call() -> Step {
    Step::pre_tool_call("1", "fetch", json!({"url": "a"}))
}

async fn emit(builder: hookcell::Builder) -> Outcome {
    let host = builder.load().await.unwrap();
    host.session("s").emit(call()).await
}

/// The failures of §6.3.
fn failures() -> [(Value, HostError); 7] {
    let allow_with = |key: &str, value| json!({"return": {"decision": "allow", key: value}});
    let forged_reason = allow_with("reason", json!("host_error:no_interceptor"));
    let forged_warning = allow_with("warnings", json!([{"reason": "host_warning:x"}]));
    let long_evidence = allow_with("evidence", json!({"artefact": "x".repeat(10_240)}));
    [
        (json!({"fault": "raise"}), HostError::InterceptorFailed),
        (json!({"fault": "trap"}), HostError::InterceptorFailed),
        (json!({"fault": "spin"}), HostError::InterceptorTimeout),
        (
            json!({"fault": "malformed_verdict"}),
            HostError::VerdictInvalid,
        ),
        (forged_reason, HostError::VerdictInvalid),
        (forged_warning, HostError::VerdictInvalid),
        (long_evidence, HostError::VerdictInvalid),
    ]
}

#[tokio::test]
async fn a_failure_denies_at_its_own_index_by_default() {
    for profile in Profile::ALL {
        for (rule, error) in failures() {
            let stack = [optional("fine", &json!({})), playing("broken", &rule)];
            let outcome = emit(builder(profile, &stack)).await;
            let slot = json!({"index": 1, "decision": "deny", "reason": error, "name": "broken"});
            assert_eq!(json!(outcome.record().verdicts[1]), slot, "{profile}");
            assert!(!outcome.proceeds(), "{profile} {error}");
            let unanimous = matches!(profile, Profile::Unanimous { .. });
            assert_eq!(outcome.record().decided_by, (!unanimous).then_some(1));
        }
    }
}

#[tokio::test]
async fn on_error_continue_substitutes_an_announced_allow_in_every_profile() {
    for profile in Profile::ALL {
        for (rule, error) in failures() {
            let stack = [optional("broken", &rule), playing("fine", &json!({}))];
            let outcome = emit(builder(profile, &stack)).await;
            let (record, notice) = (outcome.record(), format!("broken: {error}; host continued"));
            let warning = json!({"reason": "host_warning:control_failed", "message": notice});
            let verdict = json!({"decision": "allow", "warnings": [warning]});
            let slots = json!([
                {"index": 0, "decision": "allow", "name": "broken", "substituted_for": error},
                {"index": 1, "decision": "allow", "name": "fine"},
            ]);
            assert_eq!(json!(record.verdict), verdict, "{profile}");
            assert_eq!(json!(record.verdicts), slots, "{profile}");
            assert_eq!((record.decided_by, record.resolved_by), (None, None));
            assert_ne!(record.fold_truncated, Some(true));
            assert_eq!(outcome.notices().collect::<Vec<_>>(), [&notice]);
            assert_eq!(json!(outcome.target()), json!({"url": "a"}));
        }
    }
}

#[tokio::test]
async fn each_continuation_is_announced_even_when_another_interceptor_denies() {
    let (raise, deny) = (
        json!({"fault": "raise"}),
        json!({"return": {"decision": "deny"}}),
    );
    let stack = [
        optional("a", &raise),
        optional("b", &raise),
        playing("c", &deny),
    ];
    for profile in Profile::ALL {
        let outcome = emit(builder(profile, &stack)).await;
        assert!(!outcome.proceeds(), "{profile}");
        assert_eq!(outcome.notices().count(), 2, "{profile}");
    }
}

#[tokio::test]
async fn on_error_continue_covers_neither_denies_nor_bad_transforms() {
    let (invalid, forbidden) = (
        HostError::TransformInvalid,
        HostError::TransformTargetForbidden,
    );
    // A bad path is caught when the verdict is checked, so it has an index. The rest come later.
    for (verdict, error, decided_by) in [
        (json!({"decision": "deny"}), None, Some(0)),
        (json!({"decision": "deny", "approval": {}}), None, Some(0)),
        (
            transform("$context.url", json!(1)),
            Some(forbidden),
            Some(0),
        ),
        (transform("$target..url", json!(1)), Some(invalid), Some(0)),
        (transform("$target.absent", json!(1)), Some(invalid), None),
        (
            transform("$target", json!("no object")),
            Some(invalid),
            None,
        ),
    ] {
        let stack = [optional("guard", &json!({"return": verdict}))];
        for profile in Profile::ALL {
            let outcome = emit(builder(profile, &stack)).await;
            assert!(!outcome.proceeds(), "{profile} {verdict}");
            assert_eq!(outcome.notices().count(), 0, "{profile} {verdict}");
            if !matches!(profile, Profile::Unanimous { .. }) {
                let found = (outcome.verdict().host_error(), outcome.record().decided_by);
                assert_eq!(found, (error, decided_by), "{profile} {verdict}");
            }
        }
    }
}

#[tokio::test]
async fn a_point_takes_its_own_profile_and_none_of_the_default_knobs() {
    let toml = r#"
        [composition]
        profile = "sequential/first_deny"
        on_approval = "resume"
        [composition.at.input]
        profile = "parallel/unanimous"
        [composition.at.output]
        profile = "parallel/strictest"
        on_transform_conflict = "approval"
    "#;
    let mut config = Config::from_toml(toml, std::path::Path::new("hookcell.toml")).unwrap();
    let rewrite = |name| json!({"return": transform("$target.content", json!(name))});
    config.interceptors = ["a", "b"].map(|name| playing(name, &rewrite(name))).into();
    let host = hookcell_tests::builder(config).load().await.unwrap();
    for (step, composition, error, target) in [
        (
            Step::input("x"),
            json!({"profile": "parallel/unanimous", "on_disagreement": "deny"}),
            Some(HostError::CompositionDisagreement),
            Value::Null,
        ),
        (
            Step::pre_tool_call("1", "write", json!({"content": "x"})),
            json!({"profile": "sequential/first_deny", "on_approval": "resume"}),
            None,
            json!({"content": "b"}),
        ),
        (
            Step::output("x"),
            json!({"profile": "parallel/strictest", "on_transform_conflict": "approval"}),
            Some(HostError::TransformConflict),
            Value::Null,
        ),
    ] {
        let outcome = host.session("s").emit(step).await;
        assert_eq!(json!(outcome.record().composition), composition);
        assert_eq!(outcome.verdict().host_error(), error);
        assert_eq!(json!(outcome.target()), target);
    }
}

#[tokio::test]
async fn a_resolution_is_denied_for_the_first_check_that_it_fails() {
    let mismatch = HostError::ApprovalIdentityMismatch;
    let (failed, invalid) = (HostError::ApprovalResolverFailed, HostError::VerdictInvalid);
    let (allow, deny) = (json!({"decision": "allow"}), json!({"decision": "deny"}));
    let shapeless = json!({"decision": "transform"});
    let forged = json!({"decision": "allow", "reason": "host_error:x"});
    let rows = [
        // 1. The echo, whatever else is wrong.
        (
            json!({"context_identity": "x", "outcome": "approve", "verdict": allow}),
            mismatch,
        ),
        (
            json!({"context_identity": null, "outcome": "approve", "verdict": allow}),
            mismatch,
        ),
        (
            json!({"context_identity": 1, "outcome": "perhaps"}),
            mismatch,
        ),
        (
            json!({"context_identity": "x", "outcome": "reject", "verdict": shapeless}),
            mismatch,
        ),
        (
            json!({"context_identity": "x", "outcome": "unresolved"}),
            mismatch,
        ),
        // 2. The outcome, and whether a verdict comes with it.
        (json!({"verdict": allow}), failed),
        (json!({"outcome": "perhaps", "verdict": shapeless}), failed),
        (json!({"outcome": "approve"}), failed),
        (json!({"outcome": "reject"}), failed),
        (json!({"outcome": "unresolved", "verdict": allow}), failed),
        (
            json!({"outcome": "unresolved", "verdict": shapeless}),
            failed,
        ),
        // 3. The verdict.
        (json!({"outcome": "approve", "verdict": shapeless}), invalid),
        (json!({"outcome": "approve", "verdict": forged}), invalid),
        // 4. The two together.
        (json!({"outcome": "approve", "verdict": deny}), invalid),
        (json!({"outcome": "reject", "verdict": allow}), invalid),
        (
            json!({"outcome": "unresolved"}),
            HostError::ApprovalUnresolved,
        ),
    ];
    // `on_error` has no say in the approval seam (§6.3.1).
    let escalate = json!({"return": {"decision": "deny", "approval": {}}});
    let stack = [optional("gate", &escalate)];
    for (answer, error) in rows {
        let sent = answer.clone();
        let resolver = Answering(move |request: &ApprovalRequest| {
            let mut members = sent.as_object()?.clone();
            let echo = json!(request.context_identity);
            members.entry("context_identity").or_insert(echo);
            Some(members.into())
        });
        let outcome = emit(builder(Profile::default(), &stack).resolver(resolver)).await;
        assert_eq!(outcome.verdict().host_error(), Some(error), "{answer}");
        assert_eq!(json!(outcome.record().resolved_by), "rejection", "{answer}");
        assert_eq!(outcome.record().decided_by, Some(0), "{answer}");
    }
}
