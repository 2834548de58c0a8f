//! Our interceptors, registered with the reference SDK's host.

use agent_hooks::{AgentContextBuilder, EnforcementMode, InterceptionEmitter};
use serde_json::json;

use super::fixtures::{load, rogue};

async fn emitter(policy: &str) -> (InterceptionEmitter, AgentContextBuilder) {
    let mut emitter = InterceptionEmitter::new(EnforcementMode::Enforce, None);
    for interceptor in load(policy).await.standalone() {
        let name = interceptor.name().to_owned();
        emitter.register_at(Box::new(interceptor), Some(name), None);
    }
    (emitter, AgentContextBuilder::new("agent", "test", "s"))
}

#[tokio::test]
async fn the_other_host_applies_our_rewrites() {
    let (mut emitter, mut contexts) = emitter("[[interceptor]]\nsource = 'builtin:pii'").await;
    let mut context = contexts.output(json!("Write to pat@example.com"));
    let record = json!(emitter.emit_unchecked(&mut context).await);
    assert_eq!(record["verdicts"][0]["name"], "pii");
    assert_eq!(
        context["target"],
        json!({"content": "Write to [REDACTED:email]"})
    );
}

#[tokio::test]
async fn a_guests_failure_denies_there_and_the_next_call_works() {
    let (mut emitter, mut contexts) = emitter(&rogue("rogue", "timeout_ms = 2000")).await;
    let cases = [
        ("trap", "deny", "hookcell:interceptor_failed"),
        ("spin", "deny", "hookcell:interceptor_timeout"),
        ("forged_reason", "deny", "hookcell:verdict_invalid"),
        // The first call of a new store.
        ("count", "allow", "1"),
    ];
    for (tool, decision, reason) in cases {
        let mut context = contexts.pre_tool_call("1", tool, json!({}));
        let record = json!(emitter.emit_unchecked(&mut context).await);
        let said = &record["verdicts"][0];
        assert_eq!(
            (&said["decision"], &said["reason"]),
            (&json!(decision), &json!(reason))
        );
        assert_eq!(record["verdict"]["decision"], decision);
    }
}

#[tokio::test]
async fn labels_come_back_until_the_session_ends() {
    let (mut emitter, mut contexts) = emitter(&rogue("rogue", "")).await;
    let read = json!({"key": "/extensions/hookcell/source_labels"});
    let mut steps = [
        contexts.pre_tool_call("1", "many_labels", json!({"key": "web"})),
        contexts.pre_tool_call("2", "read", read.clone()),
        contexts.agent_shutdown("completed"),
        contexts.pre_tool_call("3", "read", read),
    ];
    let mut reasons = Vec::new();
    for context in &mut steps {
        reasons.push(json!(emitter.emit_unchecked(context).await)["verdicts"][0]["reason"].clone());
    }
    assert_eq!(
        (&reasons[1], &reasons[3]),
        (&json!(r#"["web0"]"#), &json!(""))
    );
}

#[tokio::test]
async fn they_deny_once_a_reload_has_added_one_that_the_other_host_lacks() {
    let dir = tempfile::tempdir().unwrap();
    let add =
        |name: &str| std::fs::copy(hookcell_tests::guest("reader"), dir.path().join(name)).unwrap();
    add("a.wasm");
    let host = hookcell_tests::builder(hookcell::Config::from_dir(dir.path()))
        .load()
        .await
        .unwrap();
    let (registered, context) = (
        host.standalone(),
        hookcell_tests::service::call("s", 0, "ls", &json!({})),
    );
    for permits in [true, false] {
        host.reload().await.unwrap();
        assert_eq!(
            registered[0]
                .intercept_json(context.as_bytes())
                .await
                .permits(),
            permits
        );
        add("b.wasm");
    }
}
