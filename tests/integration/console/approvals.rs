//! Answering questions.

use std::sync::Barrier;

use hookcell_tests::service::{call, eventually};
use serde_json::{Value, json};

use super::{ALLOW, ALONE, Console, IN_SERVE, LOG, add_token, refusal, spawn};
use crate::host::approvals::{asks, rewrites};

const QUEUE: &str = "approval = { resolver = 'queue', timeout_ms = 120000 }\n";

fn next_question(console: &Console) -> (Value, String) {
    let question = eventually("a question", || {
        console.get("/api/approvals")["approvals"].get(0).cloned()
    });
    let path = format!("/api/approvals/{}", question["id"].as_str().unwrap());
    (question, path)
}

/// The outcome of a payment, while `answer` is given its question and that one's path.
fn pay(console: &Console, answer: impl FnOnce(Value, String)) -> Value {
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| console.emit("s", "pay", &json!({"amount": 900})));
        let (question, path) = next_question(console);
        answer(question, path);
        waiting.join().unwrap()
    })
}

#[test]
fn an_approver_edits_a_value_and_the_log_names_them() {
    let console = Console::start(&format!("{LOG}{QUEUE}{}", asks("guard")), IN_SERVE);
    assert_eq!(console.get("/api/approvals")["queued"], true);
    let outcome = pay(&console, |question, path| {
        assert_eq!(question["target_text"], r#"{"amount":900}"#);
        let objection = &question["request"]["verdicts"][0];
        assert_eq!(objection["verdict"]["reason"], "guard_asks");
        let approve = format!("{path}/approve");
        for (slip, status) in [
            (r#"{"valeu": 100}"#, 400),
            (r#"{"by": "sam"}"#, 400),
            (r#"{"pick": null}"#, 400),
            ("[]", 400),
            ("", 400),
            (r#"{"pick": 0}"#, 422),
            (r#"{"path": "$target.x.y", "value": 1}"#, 422),
        ] {
            assert_eq!(console.post(&approve, slip).status, status, "{slip}");
        }
        assert_eq!(console.get(&path)["question"], question);
        let smaller = r#"{"value": 100, "path": "$target.amount"}"#;
        assert_eq!(console.post(&approve, smaller).status, 204);
    });
    assert_eq!(outcome["target"], json!({"amount": 100}));
    assert_eq!(console.activity("")["emissions"][0]["answered_by"], "dana");
}

#[test]
fn an_approver_picks_a_proposal_or_rejects_with_a_message() {
    let guards =
        rewrites("low", "$target.amount", "10") + &rewrites("high", "$target.amount", "50");
    let profile =
        "composition = { profile = 'parallel/strictest', on_transform_conflict = 'approval' }\n";
    let console = Console::start(&format!("{QUEUE}{profile}{guards}"), IN_SERVE);
    let picked = pay(&console, |question, path| {
        let high = json!({"index": 1, "name": "high", "target_text": r#"{"amount":50}"#});
        assert_eq!(question["proposals"][1], high);
        let reply = console.post(&format!("{path}/approve"), r#"{"pick": 1}"#);
        assert_eq!(reply.status, 204);
    });
    assert_eq!(picked["target"], json!({"amount": 50}));
    let rejected = pay(&console, |_, path| {
        let reply = console.post(&format!("{path}/reject"), r#"{"message": "Not today"}"#);
        assert_eq!(reply.status, 204);
    });
    assert_eq!(rejected["verdict"]["message"], "Not today");
}

#[test]
fn of_two_approvers_who_race_one_wins_and_the_other_learns_who() {
    let console = Console::start(&format!("{QUEUE}{}", asks("guard")), IN_SERVE);
    let sam = add_token(&console.dir, "sam");
    for _ in 0..5 {
        let mut dana_won = false;
        let outcome = pay(&console, |_, path| {
            let start = Barrier::new(2);
            let answer = |token: &str, verb: &str| {
                start.wait();
                console.send_as(token, "POST", &format!("{path}/{verb}"), "{}")
            };
            let (yes, no) = std::thread::scope(|scope| {
                let no = scope.spawn(|| answer(&sam, "reject"));
                (answer(&console.token, "approve"), no.join().unwrap())
            });
            dana_won = yes.status == 204;
            let (winner, loser, status, by) = match dana_won {
                true => (yes, no, "approved", "dana"),
                false => (no, yes, "rejected", "sam"),
            };
            assert_eq!(winner.status, 204);
            assert_eq!(refusal(&loser), (409, "not_waiting".into()));
            for told in [loser.json(), console.get(&path)] {
                assert!(told["status"] == status && told["by"] == by, "{told}");
            }
        });
        assert_eq!(outcome["proceed"], dana_won);
    }
}

#[test]
fn a_question_whose_asker_has_left_says_that_it_expired() {
    let policy = format!("state.url = 'sqlite:state.db'\n{QUEUE}{}", asks("guard"));
    let console = Console::start(&policy, ALONE);
    let asker = spawn(
        &console.dir,
        &["serve", "--listen=127.0.0.1:0", "--drain-seconds=0"],
    );
    let path = std::thread::scope(|scope| {
        scope.spawn(|| asker.emit(&call("s", 0, "pay", &json!({}))));
        let (_, path) = next_question(&console);
        asker.terminate();
        path
    });
    eventually("its end", || {
        (console.get(&path)["status"] == "expired").then_some(())
    });
    let late = console.post(&format!("{path}/approve"), "{}");
    assert_eq!(refusal(&late), (409, "not_waiting".into()));
    assert_eq!(late.json()["status"], "expired");
}

#[test]
fn alone_it_answers_a_hooks_deferred_question_and_shows_the_hooks_log() {
    let guard = asks("guard") + "at = ['pre_tool_call']\n";
    let policy = format!("approval.resolver = 'deferred'\n{guard}{ALLOW}");
    let console = Console::start(&policy, ALONE);
    let home = console.dir.path();
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": home, "tool_use_id": "1",
        "transcript_path": home.join("s.jsonl"), "tool_name": "Bash", "tool_input": {"command": "ls"},
    });
    let hook = |call_id: &str| {
        let mut event = event.clone();
        event["tool_use_id"] = call_id.into();
        std::fs::write(home.join("event.json"), event.to_string()).unwrap();
        let mut command = hookcell_tests::hookcell(home);
        command.args(["hook", "claude-code", "--config=hookcell.toml"]);
        command.stdin(std::fs::File::open(home.join("event.json")).unwrap());
        command.output().unwrap();
        console.activity("agent=claude-code")["emissions"][0].clone()
    };
    assert_eq!(hook("1")["decision"], "ask");
    let (question, path) = next_question(&console);
    assert_eq!(question["deferred"], true);
    assert_eq!(console.post(&format!("{path}/approve"), "{}").status, 204);
    let retry = hook("2");
    assert_eq!(retry["decision"], "allow");
    assert_eq!(retry["answered_by"], "dana");
}
