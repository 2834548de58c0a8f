//! What `pii`, `provenance` and `budget` keep of a session.

use hookcell::{Agent, Config, Step};
use hookcell_tests::builder;
use serde_json::{Value, json};

use super::copy_of;

/// The first placeholder in `text`.
fn placeholder(text: &Value) -> &str {
    let text = text.as_str().unwrap();
    &text[text.find("[PII:").unwrap()..=text.find(']').unwrap()]
}

/// The user named ann@shop.org, and a mail named another address. The last call was `get_status`.
#[tokio::test]
async fn placeholders_origins_and_budgets_go_on_from_0_2_0() {
    let dir = copy_of("0.2.0/guards");
    let seen = dir.json("seen-by-model.json");
    let config = Config::from_file(dir.join("hookcell.toml")).unwrap();
    let host = builder(config).load().await.unwrap();
    let session = host.stored_session(Agent::default(), "kept");
    let call = |tool: &str, args: Value| session.emit(Step::pre_tool_call("3", tool, args));

    let (named, injected) = (placeholder(&seen["prompt"]), placeholder(&seen["mail"]));
    for (tool, args, reason) in [
        ("get_status", json!({"order": 7}), "repeated_call"),
        ("get_mail", json!({}), "budget_exceeded"),
        (
            "send_email",
            json!({"to": injected}),
            "untrusted_destination",
        ),
    ] {
        let outcome = call(tool, args).await;
        assert_eq!(outcome.verdict().reason.as_deref(), Some(reason));
    }
    let sent = call("send_email", json!({"to": named})).await;
    assert_eq!(json!(sent)["target"], json!({"to": "ann@shop.org"}));
    let again = session.emit(Step::input("ann@shop.org")).await;
    assert_eq!(json!(again)["target"]["content"], named);
}
