//! `resolver = "deferred"`: a question outlasts its asker, and a yes lets one retry through.

mod objections;
mod processes;
mod webhook;

use std::fs;
use std::time::Duration;

use hookcell::{
    ApprovalChoice, ApprovalEnding, Config, Host, HostError, Json, Outcome, QueueError, ResolvedBy,
    Step,
};
use hookcell_tests::builder;
use hookcell_tests::service::eventually;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::host::approvals::{asks, rewrites};

const HEAD: &str =
    "state.url = 'sqlite:state.db'\naudit.path = 'audit.jsonl'\napproval.resolver = 'deferred'\n";

/// A host, and the directory with its policy, store and log.
struct Desk {
    host: Host,
    dir: TempDir,
}

impl Desk {
    async fn new(policy: &str) -> Self {
        Self::with_files(&[("hookcell.toml", &format!("{HEAD}{policy}"))]).await
    }

    async fn with_files(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(dir.path().join(name), text).unwrap();
        }
        let path = dir.path().join("hookcell.toml");
        let config = Config::from_toml(&fs::read_to_string(&path).unwrap(), &path).unwrap();
        let host = builder(config).load().await.unwrap();
        Self { host, dir }
    }

    async fn emit(&self, session: &str, step: Step) -> Outcome {
        self.host.session(session).emit(step).await
    }

    async fn refund(&self, amount: u32) -> Outcome {
        self.emit("s", refund(amount)).await
    }

    /// Tries a refund that must wait, and returns its question's id.
    async fn question(&self, amount: u32) -> String {
        let outcome = self.refund(amount).await;
        assert!(!outcome.proceeds() && outcome.target_if_approved().is_none());
        let id = outcome.pending_question();
        id.unwrap_or_else(|| panic!("{outcome:?}")).to_owned()
    }

    async fn answer(&self, id: &str, choice: ApprovalChoice) {
        let queue = self.host.approvals();
        queue.answer_by(id, choice, "dana").await.unwrap();
    }

    async fn waiting(&self) -> Vec<String> {
        let list = self.host.approvals().list().await.unwrap();
        list.into_iter().map(|pending| pending.id).collect()
    }

    fn last_line(&self) -> Value {
        let log = fs::read_to_string(self.dir.path().join("audit.jsonl")).unwrap();
        log.lines().last().unwrap().parse().unwrap()
    }

    fn store_holds(&self, text: &str) -> bool {
        let read = |name: &str| fs::read(self.dir.path().join(name)).unwrap_or_default();
        let bytes = [read("state.db"), read("state.db-wal")].concat();
        String::from_utf8_lossy(&bytes).contains(text)
    }
}

/// Each has a call id of its own, as a retry does.
fn refund(amount: u32) -> Step {
    let id = format!("{:?}", std::time::Instant::now());
    Step::pre_tool_call(&id, "refund", json!({"amount": amount}))
}

fn target(outcome: Outcome) -> Value {
    outcome.into_target().unwrap().text().parse().unwrap()
}

fn amount(value: u32) -> ApprovalChoice {
    let (path, value) = ("$target.amount".to_owned(), Json::of(&value).unwrap());
    ApprovalChoice::Replace { path, value }
}

#[tokio::test]
async fn a_yes_lets_one_retry_through_and_the_log_names_who_gave_it() {
    let desk = Desk::new(&asks("finance")).await;
    let id = desk.question(900).await;
    assert_eq!(
        desk.last_line()["approval"],
        json!({"question": id, "pending": true})
    );
    assert_eq!(desk.question(900).await, id);
    assert_eq!(desk.waiting().await, [id.as_str()]);
    let asked = desk.host.approvals().get(&id).await.unwrap();
    assert!(asked.deferred);

    desk.answer(&id, ApprovalChoice::Approve).await;
    let retry = desk.refund(900).await;
    let record = retry.record().clone();
    assert_eq!(target(retry), json!({"amount": 900}));
    assert_eq!(record.resolved_by, Some(ResolvedBy::Approval));
    assert!(record.enforced_identity.is_some());
    assert_ne!(record.enforced_identity, asked.request.context_identity);
    assert_eq!(
        desk.last_line()["approval"],
        json!({"by": "dana", "question": id})
    );
    assert_ne!(desk.question(900).await, id);
}

#[tokio::test]
async fn a_yes_covers_no_other_amount_tool_session_directory_or_policy() {
    let desk = Desk::new(&asks("finance")).await;
    desk.answer(&desk.question(900).await, ApprovalChoice::Approve)
        .await;
    let elsewhere = json!({"hookcell": {"cwd": "/elsewhere"}});
    for (session, step) in [
        ("s", refund(901)),
        ("s", Step::pre_tool_call("1", "pay", json!({"amount": 900}))),
        ("other", refund(900)),
        ("s", refund(900).with("extensions", elsewhere)),
    ] {
        assert!(desk.emit(session, step).await.pending_question().is_some());
    }
    let path = desk.dir.path().join("hookcell.toml");
    let changed = format!("{HEAD}approval.max_pending = 9\n{}", asks("finance"));
    let changed = builder(Config::from_toml(&changed, &path).unwrap())
        .load()
        .await
        .unwrap();
    assert!(!changed.session("s").emit(refund(900)).await.proceeds());

    let respelled = Json::parse(r#"{ "amount": 9e2 }"#).unwrap();
    let retry = desk.emit("s", Step::pre_tool_call("2", "refund", respelled));
    assert!(retry.await.proceeds());
}

#[tokio::test]
async fn a_no_reaches_every_retry_and_a_late_approver_learns_who_said_it() {
    let desk = Desk::new(&asks("finance")).await;
    let (id, queue) = (desk.question(900).await, desk.host.approvals());
    assert_eq!(queue.ending(&id).await.unwrap(), None);
    desk.answer(&id, ApprovalChoice::Reject(Some("Use the card".into())))
        .await;
    for _ in 0..2 {
        let blocked = desk.refund(900).await.into_target().unwrap_err();
        assert!(
            blocked
                .to_string()
                .ends_with("(approver_rejected): Use the card")
        );
        assert_eq!(blocked.pending_question(), None);
    }
    assert_eq!(
        desk.last_line()["approval"],
        json!({"by": "dana", "question": id})
    );
    assert!(desk.waiting().await.is_empty());
    let late = queue.answer_by(&id, ApprovalChoice::Approve, "lee").await;
    assert!(matches!(late, Err(QueueError::NotWaiting)));
    let ending = queue.ending(&id).await.unwrap();
    assert!(matches!(ending, Some(ApprovalEnding::Rejected { by: Some(by), .. }) if by == "dana"));
}

#[tokio::test]
async fn a_question_and_a_yes_expire() {
    let desk = Desk::new(&format!("approval.timeout_ms = 1\n{}", asks("finance"))).await;
    let id = desk.question(900).await;
    tokio::time::sleep(Duration::from_millis(5)).await;
    let ending = desk.host.approvals().ending(&id).await.unwrap();
    assert_eq!(ending, Some(ApprovalEnding::Expired));
    assert_ne!(desk.question(900).await, id);

    let desk = Desk::new(&format!("approval.answer_ttl_ms = 1\n{}", asks("finance"))).await;
    let id = desk.question(900).await;
    desk.answer(&id, ApprovalChoice::Approve).await;
    tokio::time::sleep(Duration::from_millis(5)).await;
    assert_ne!(desk.question(900).await, id);
}

#[tokio::test]
async fn a_session_has_only_so_many_questions_waiting() {
    let desk = Desk::new(&format!("approval.max_pending = 2\n{}", asks("finance"))).await;
    let (first, second) = (desk.question(1).await, desk.question(2).await);
    let third = desk.refund(3).await;
    assert_eq!(
        third.verdict().host_error(),
        Some(HostError::ApprovalResolverFailed)
    );
    assert!(
        third
            .verdict()
            .message
            .as_ref()
            .unwrap()
            .contains("too many")
    );
    assert_eq!(
        (desk.waiting().await.len(), desk.question(2).await),
        (2, second)
    );
    assert!(
        desk.emit("other", refund(3))
            .await
            .pending_question()
            .is_some()
    );
    desk.answer(&first, ApprovalChoice::Approve).await;
    desk.question(3).await;
}

#[tokio::test]
async fn payload_leaves_the_store_with_the_answer_and_an_edit_with_its_use() {
    let desk = Desk::new(&asks("finance")).await;
    let send = || Step::pre_tool_call("1", "send", json!({"to": "ASKED-VALUE"}));
    let asked = desk.emit("s", send()).await;
    assert!(desk.store_holds("ASKED-VALUE"));
    let (path, value) = ("$target.to".to_owned(), "EDITED-VALUE".into());
    let edit = ApprovalChoice::Replace { path, value };
    desk.answer(asked.pending_question().unwrap(), edit).await;
    assert!(!desk.store_holds("ASKED-VALUE"));
    assert_eq!(
        target(desk.emit("s", send()).await),
        json!({"to": "EDITED-VALUE"})
    );
    assert!(!desk.store_holds("EDITED-VALUE"));
}

#[tokio::test]
async fn a_stream_is_held_and_asks_once_about_the_whole_answer() {
    let rule = "{ when = 'point == \"post_model_call\"', verdict = { decision = 'deny', reason = 'review', approval = {} } }";
    let policy = format!("[[interceptor]]\nsource = 'builtin:rules'\nsettings.rule = [{rule}]");
    let desk = Desk::new(&policy).await;
    let stream = async |chunks: &[&str]| {
        let mut gate = desk.host.session("s").stream("m").hold_back(0).step(1);
        for chunk in chunks {
            assert_eq!(gate.push(chunk).await.unwrap(), "");
        }
        gate.finish(json!([]), "stop").await
    };
    let blocked = stream(&["one ", "two ", "three"]).await.err().unwrap();
    let id = blocked.pending_question().unwrap();
    assert_eq!(desk.waiting().await, [id]);
    desk.answer(id, ApprovalChoice::Approve).await;
    assert!(stream(&["one two ", "three"]).await.is_ok());
}

#[test]
fn a_key_that_would_do_nothing_is_refused() {
    for (keys, complaint) in [
        ("resolver = 'queue'\nmax_pending = 1", "needs resolver"),
        ("answer_ttl_ms = 1", "needs resolver"),
        ("webhook = 'http://127.0.0.1/'", "needs resolver"),
        (
            "resolver = 'deferred'\nlink = 'http://127.0.0.1/'",
            "needs a `webhook`",
        ),
        (
            "resolver = 'deferred'\nwebhook = 'example.com'",
            "starts with https://",
        ),
    ] {
        let policy = format!("[approval]\n{keys}\n{}", asks("finance"));
        let error = Config::from_toml(&policy, "hookcell.toml").unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[tokio::test]
async fn the_log_names_who_answered_an_asker_that_waited() {
    let policy = HEAD.replace("deferred", "queue") + &asks("finance");
    let desk = Desk::with_files(&[("hookcell.toml", &policy)]).await;
    let reject = async {
        while desk.waiting().await.is_empty() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        desk.answer(&desk.waiting().await[0], ApprovalChoice::Reject(None))
            .await;
    };
    let (outcome, ()) = tokio::join!(desk.refund(900), reject);
    assert_eq!(outcome.record().resolved_by, Some(ResolvedBy::Rejection));
    assert_eq!(desk.last_line()["approval"], json!({"by": "dana"}));
}
