//! The announcement of a new question.

use std::net::TcpListener;

use hookcell_tests::gateway::{Answer, Upstream};
use hookcell_tests::service::call;

use super::*;

#[test]
fn a_short_lived_process_announces_a_question_once_with_a_link_and_no_payload() {
    let receiver = Upstream::start();
    receiver.answer(Answer::json("{}"));
    let dir = tempfile::tempdir().unwrap();
    let keys = format!(
        "approval.webhook = '{}/hook'\napproval.link = 'https://console.example/'\n",
        receiver.url
    );
    let policy = format!("{HEAD}{keys}{}", asks("finance"));
    fs::write(dir.path().join("hookcell.toml"), policy).unwrap();
    let context = call("s", 0, "refund", &json!({"to": "PAYLOAD"}));
    fs::write(dir.path().join("in.jsonl"), context).unwrap();
    let ask = || {
        let output = hookcell_tests::hookcell(dir.path())
            .args(["eval", "in.jsonl"])
            .output();
        serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["question"].clone()
    };
    let id = ask();
    assert_eq!(ask(), id);

    let body = eventually("the announcement", || receiver.requests().pop()).json();
    assert_eq!(receiver.requests().len(), 1);
    let link = format!("https://console.example/approvals/{}", id.as_str().unwrap());
    assert_eq!(body["link"], link);
    assert!(!body.to_string().contains("PAYLOAD"), "{body}");
}

#[tokio::test]
async fn a_webhook_that_fails_or_stays_silent_changes_no_verdict() {
    let (failing, silent) = (Upstream::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    failing.answer(Answer::json("{}").status(500));
    for url in [
        failing.url.clone(),
        format!("http://{}", silent.local_addr().unwrap()),
    ] {
        let desk = Desk::new(&format!("approval.webhook = '{url}'\n{}", asks("finance"))).await;
        desk.answer(&desk.question(900).await, ApprovalChoice::Approve)
            .await;
        assert!(desk.refund(900).await.proceeds());
    }
}
