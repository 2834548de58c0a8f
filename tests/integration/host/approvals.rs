use std::fs;
use std::time::Duration;

use hookcell::{
    ApprovalChoice, ApprovalQueue, Config, Host, HostError, Json, Outcome, PendingApproval,
    QueueError, ResolvedBy, describe_request,
};
use hookcell_tests::builder;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::fixtures::{call, load, rogue};

pub fn rule(name: &str, verdict: &str) -> String {
    format!(
        "[[interceptor]]\nname = '{name}'\nsource = 'builtin:rules'\nsettings.rule = [{{ verdict = {verdict} }}]\n"
    )
}

pub fn asks(name: &str) -> String {
    rule(
        name,
        &format!("{{ decision = 'deny', reason = '{name}_asks', approval = {{}} }}"),
    )
}

pub fn rewrites(name: &str, path: &str, value: &str) -> String {
    rule(
        name,
        &format!(
            "{{ decision = 'transform', transform = {{ path = '{path}', value = {value} }} }}"
        ),
    )
}

async fn next_question(queue: &ApprovalQueue) -> PendingApproval {
    loop {
        if let Some(pending) = queue.list().await.unwrap().pop() {
            return pending;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// Emits a call, and answers its question from the queue.
async fn answered(host: &Host, args: Value, choice: ApprovalChoice) -> (Outcome, PendingApproval) {
    let (session, queue) = (host.session("s"), host.approvals());
    let person = async {
        let pending = next_question(&queue).await;
        queue.answer(&pending.id, choice).await.unwrap();
        assert!(matches!(
            queue.answer(&pending.id, ApprovalChoice::Approve).await,
            Err(QueueError::NotWaiting)
        ));
        pending
    };
    tokio::join!(call(&session, "pay", args), person)
}

#[tokio::test]
async fn the_person_sees_the_masked_input_and_every_objection_and_that_input_runs() {
    let stack = rewrites("mask", "$target.to", "'[email]'") + &asks("first") + &asks("second");
    let host = load(&format!(
        "composition.profile = 'sequential/run_all'\napproval.resolver = 'queue'\n{stack}"
    ))
    .await;
    let (outcome, pending) = answered(
        &host,
        json!({"to": "pat@example.com", "note": "a\u{1b}[2J\u{202e}"}),
        ApprovalChoice::Approve,
    )
    .await;
    let shown = describe_request(&pending.request);
    for part in [
        r#""to": "[email]""#,
        "first asks (first_asks)",
        "second asks (second_asks)",
        r"a\u001b[2J\u{202e}",
    ] {
        assert!(shown.contains(part), "{part} in {shown}");
    }
    assert!(!shown.contains("pat@") && !shown.contains("Proposed"));
    assert_eq!(
        outcome.record().enforced_identity,
        pending.request.context_identity
    );
    assert_eq!(
        outcome.into_target().unwrap().get("to").unwrap().text(),
        r#""[email]""#
    );
}

#[tokio::test]
async fn an_approval_is_good_for_one_action() {
    let host = load(&format!("approval.resolver = 'queue'\n{}", asks("guard"))).await;
    let (approved, first) = answered(&host, json!({}), ApprovalChoice::Approve).await;
    let (rejected, second) = answered(
        &host,
        json!({}),
        ApprovalChoice::Reject(Some("use the form".into())),
    )
    .await;
    assert!(approved.proceeds() && first.id != second.id);
    assert_eq!(rejected.record().resolved_by, Some(ResolvedBy::Rejection));
    assert_eq!(
        rejected
            .into_target()
            .unwrap_err()
            .verdict()
            .message
            .as_deref(),
        Some("use the form")
    );
    assert!(host.approvals().list().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_question_expires_unanswered_and_cannot_be_answered_afterwards() {
    let host = load(&format!(
        "[approval]\nresolver = 'queue'\ntimeout_ms = 1000\n{}",
        asks("guard")
    ))
    .await;
    let (session, queue) = (host.session("s"), host.approvals());
    let (outcome, pending) = tokio::join!(call(&session, "pay", json!({})), next_question(&queue));
    assert_eq!(
        outcome.verdict().host_error(),
        Some(HostError::ApprovalResolverFailed)
    );
    tokio::task::yield_now().await;
    assert!(matches!(
        queue.answer(&pending.id, ApprovalChoice::Approve).await,
        Err(QueueError::NotWaiting)
    ));
}

#[tokio::test]
async fn a_dropped_emission_takes_its_question_back() {
    let host = load(&format!("approval.resolver = 'queue'\n{}", asks("guard"))).await;
    let (session, queue) = (host.session("s"), host.approvals());
    tokio::select! {
        outcome = call(&session, "pay", json!({})) => panic!("nobody answered: {outcome:?}"),
        _ = next_question(&queue) => {}
    }
    tokio::task::yield_now().await;
    assert!(queue.list().await.unwrap().is_empty());
}

#[tokio::test]
async fn on_a_conflict_a_proposal_can_be_picked_without_showing_what_is_hidden() {
    let stack = rewrites("cap", "$target.n", "1")
        + &rewrites("whole", "$target", "{ n = 2, pin = 'OTHER-SECRET' }");
    let head = "[composition]\nprofile = 'parallel/strictest'\non_transform_conflict = 'approval'\n\
                [approval]\nresolver = 'queue'\nhide = ['$target.pin', '$target.absent', '/agent/id']";
    let host = load(&format!("{head}\n{stack}")).await;
    let own = ApprovalChoice::Replace {
        path: "$target.n".into(),
        value: Json::parse("7").unwrap(),
    };
    for (choice, target) in [
        (ApprovalChoice::Pick(0), json!({"n": 1, "pin": "SECRET"})),
        (
            ApprovalChoice::Pick(1),
            json!({"n": 2, "pin": "OTHER-SECRET"}),
        ),
        (own, json!({"n": 7, "pin": "SECRET"})),
        (ApprovalChoice::Approve, json!({"n": 9, "pin": "SECRET"})),
    ] {
        let (outcome, pending) = answered(&host, json!({"n": 9, "pin": "SECRET"}), choice).await;
        assert_eq!(
            outcome.into_target().unwrap().decode::<Value>().unwrap(),
            target
        );
        assert!(!serde_json::to_string(&pending).unwrap().contains("SECRET"));
        let shown = describe_request(&pending.request);
        for part in [
            "[0] cap",
            "[1] whole",
            r#""n": 2"#,
            r#"Hidden from you: ["$target.pin","/agent/id"]"#,
        ] {
            assert!(shown.contains(part), "{part} in {shown}");
        }
    }
}

#[tokio::test]
async fn on_a_disagreement_the_person_sees_the_denies_and_failures_that_they_would_lift() {
    let stack = rule("strict", "{ decision = 'deny', reason = 'never' }") + &rogue("broken", "");
    let head = "approval.resolver = 'queue'\n[composition]\nprofile = 'parallel/unanimous'\non_disagreement = 'approval'";
    let host = load(&format!("{head}\n{stack}")).await;
    let (session, queue) = (host.session("s"), host.approvals());
    let person = async {
        let pending = next_question(&queue).await;
        let shown = describe_request(&pending.request);
        assert!(
            shown.contains("strict DENIES (never)")
                && shown.contains("broken FAILED (host_error:interceptor_failed)"),
            "{shown}"
        );
        // A slip leaves the question open.
        for slip in [
            ApprovalChoice::Pick(0),
            ApprovalChoice::Replace {
                path: "$target".into(),
                value: "no object".into(),
            },
        ] {
            assert!(matches!(
                queue.answer(&pending.id, slip).await,
                Err(QueueError::Unfit(_))
            ));
        }
        queue
            .answer(&pending.id, ApprovalChoice::Approve)
            .await
            .unwrap();
    };
    assert!(
        tokio::join!(call(&session, "trap", json!({})), person)
            .0
            .proceeds()
    );
}

/// A host whose resolver is this shell script, which finds the request's identity in `$id`.
async fn with_command(script: &str, timeout_ms: u32) -> (Host, TempDir) {
    let dir = tempdir().unwrap();
    let script = format!("cat > request.json\nid=$(cut -d'\"' -f4 request.json)\n{script}\n");
    fs::write(dir.path().join("approve me"), script).unwrap();
    let toml = format!(
        "[approval]\nresolver = 'command'\ncommand = ['sh', 'approve me', '$HOME; x']\ntimeout_ms = {timeout_ms}\n{}",
        asks("guard")
    );
    (
        builder(Config::from_toml(&toml, dir.path().join("hookcell.toml")).unwrap())
            .load()
            .await
            .unwrap(),
        dir,
    )
}

const APPROVE: &str = r#"printf '{"outcome": "approve", "context_identity": "%s",\n "verdict": {"decision": "allow"}}' "$id""#;

#[tokio::test]
async fn a_command_gets_the_request_on_stdin_and_its_arguments_as_written() {
    let (host, dir) =
        with_command(&format!("printf %s \"$1\" > argument\n{APPROVE}"), 60_000).await;
    let outcome = call(
        &host.session("s"),
        "pay",
        json!({"text": "x".repeat(1 << 20)}),
    )
    .await;
    assert_eq!(outcome.record().resolved_by, Some(ResolvedBy::Approval));
    let read = |name| fs::read_to_string(dir.path().join(name)).unwrap();
    let request: Value = serde_json::from_str(&read("request.json")).unwrap();
    assert_eq!(request["verdicts"][0]["verdict"]["reason"], "guard_asks");
    assert_eq!(request["context"]["tool_call"]["name"], "pay");
    assert_eq!(read("argument"), "$HOME; x");
}

#[tokio::test]
async fn a_command_that_misbehaves_leaves_the_action_denied() {
    for (script, timeout_ms, error) in [
        (
            format!("{APPROVE}; exit 1"),
            60_000,
            HostError::ApprovalResolverFailed,
        ),
        (
            format!("id=sha256:other; {APPROVE}"),
            60_000,
            HostError::ApprovalIdentityMismatch,
        ),
        (
            "echo yes".to_owned(),
            60_000,
            HostError::ApprovalResolverFailed,
        ),
        (
            "exec yes".to_owned(),
            60_000,
            HostError::ApprovalResolverFailed,
        ),
        (
            "exec sleep 600".to_owned(),
            200,
            HostError::ApprovalResolverFailed,
        ),
    ] {
        let (host, _dir) = with_command(&script, timeout_ms).await;
        let outcome = call(&host.session("s"), "pay", json!({})).await;
        assert_eq!(
            (outcome.verdict().host_error(), outcome.proceeds()),
            (Some(error), false),
            "{script}"
        );
    }
}

#[tokio::test]
async fn a_question_that_is_over_is_in_no_file_though_the_store_stays_open() {
    const MARKER: &str = "card-4929-1881";
    let directory = tempdir().unwrap();
    let file = directory.path().join("state.db");
    let start = async |timeout_ms: u32| {
        let head = format!(
            "state.url = 'sqlite:{}'\n[approval]\nresolver = 'queue'\ntimeout_ms = {timeout_ms}",
            file.display()
        );
        load(&format!("{head}\n{}", asks("guard"))).await
    };
    // Another process reads them, since closing a file here would drop SQLite's locks on it.
    let is_stored = || {
        let mut search = std::process::Command::new("grep");
        let status = search.args(["-rqa", MARKER]).arg(directory.path()).status();
        status.unwrap().success()
    };
    let (host, impatient) = (start(60_000).await, start(200).await);
    // The second is spread over several pages.
    for args in [
        json!({"card": MARKER}),
        json!({"card": MARKER.repeat(2000)}),
    ] {
        let replace = ApprovalChoice::Replace {
            path: "$target.card".into(),
            value: Json::from(MARKER),
        };
        assert!(answered(&host, args.clone(), replace).await.0.proceeds());
        assert!(!is_stored(), "answered");

        assert!(
            !call(&impatient.session("s"), "pay", args.clone())
                .await
                .proceeds()
        );
        assert!(!is_stored(), "expired");

        let (session, queue) = (host.session("s"), host.approvals());
        tokio::select! {
            _ = call(&session, "pay", args) => panic!("nobody answered"),
            _ = next_question(&queue) => assert!(is_stored()),
        }
        // The withdrawal is a task of its own.
        for _ in 0..1000 {
            if !is_stored() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        assert!(!is_stored(), "withdrawn");
    }
}
