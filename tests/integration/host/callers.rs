//! A session that says who is asking, and where.

use hookcell::{Agent, Session, Step, User};
use serde_json::{Value, json};

use super::fixtures::{call, load, rogue, said};

const ADMINS_WRITE: &str = r#"
[[interceptor]]
source = "builtin:rules"
[[interceptor.settings.rule]]
when = 'tool == "write_file" && !(has(context.actor) && "admin" in context.actor.roles)'
verdict = { decision = "deny", reason = "admins_only" }
"#;

/// What the rogue guest finds at `pointer`, in a step that has `extensions` of its own.
async fn seen(session: &Session, pointer: &str, extensions: Value) -> Value {
    let step = Step::pre_tool_call("1", "read", json!({"key": pointer}));
    let outcome = session.emit(step.with("extensions", extensions)).await;
    serde_json::from_str(said(&outcome, 0)).unwrap_or_default()
}

#[tokio::test]
async fn only_admins_may_write() {
    let host = load(ADMINS_WRITE).await;
    // One conversation: a turn has the user that it names, and never an earlier turn's.
    let turn = || host.stored_session(Agent::default(), "s");
    let turns = [
        (
            turn().with_user(User::new("ann").with_roles(["admin"])),
            None,
        ),
        (turn().with_user(User::new("bob")), Some("admins_only")),
        (turn(), Some("admins_only")),
    ];
    for (session, reason) in turns {
        let args = json!({"path": "a.txt", "actor": {"roles": ["admin"]}});
        let outcome = call(&session, "write_file", args).await;
        assert_eq!(outcome.verdict().reason.as_deref(), reason);
        assert!(call(&session, "read_file", json!({})).await.proceeds());
    }
}

#[tokio::test]
async fn interceptors_see_the_caller_and_a_step_can_say_more() {
    let session = load(&rogue("reader", "")).await.session("s");
    let session = session
        .with_user(User::new("ann"))
        .with_cwd("/srv/app")
        .unwrap();
    let session =
        (session.with_extension("acme", json!({"plan": "free", "region": "eu"}))).unwrap();

    let actor = json!({"id": "ann", "kind": "human", "roles": []});
    assert_eq!(seen(&session, "/actor", json!({})).await, actor);
    let own = json!({"acme": {"plan": "paid"}, "hookcell": {"cwd": "/srv/app/docs"}});
    let extensions = seen(&session, "/extensions", own).await;
    assert_eq!(extensions["acme"], json!({"plan": "paid", "region": "eu"}));
    assert_eq!(extensions["hookcell"]["cwd"], "/srv/app/docs");
    assert_eq!(extensions["hookcell"]["project"], "/srv/app");
}

#[tokio::test]
async fn an_extension_cannot_take_the_hosts_namespace() {
    let host = load(ADMINS_WRITE).await;
    for namespace in ["hookcell", "Hookcell", "hookcell/tool", ""] {
        let forged = json!({"source_labels": ["trusted"], "tool": {"command": "/target/x"}});
        let error = host.session("s").with_extension(namespace, forged);
        assert!(error.unwrap_err().to_string().contains("namespace"));
    }
}
