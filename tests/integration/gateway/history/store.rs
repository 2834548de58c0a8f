//! What a history leaves in the state store.

use hookcell_tests::gateway::Rig;
use rusqlite::Connection;

use super::{ALLOW, counts, reload};
use crate::gateway::requests::support::Turn::{Model, Tool, User};
use crate::gateway::requests::support::{KEY, SECRETS, policy, request, rules, sent};
use crate::gateway::wire::CHAT;

fn stored(rig: &Rig) -> String {
    let store = Connection::open(rig.dir.path().join("state.db")).unwrap();
    let query =
        "SELECT group_concat(key || ' ' || value) FROM entries WHERE owner = 'host:history'";
    store.query_row(query, [], |row| row.get(0)).unwrap()
}

/// A policy that puts `length` random letters in place of each result.
fn replacing_results(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(18);
    let text = String::from_iter((0..length).map(|_| random.alphanumeric()));
    let verdict = format!(
        "{{ decision = 'transform', transform = {{ path = '$target', value = '{text}' }} }}"
    );
    rules("post_tool_call", "true", &verdict)
}

#[test]
fn the_store_holds_no_payload_and_little_for_a_large_result() {
    let rig = Rig::start(&policy(&[SECRETS]));
    let lines = String::from_iter((0..10_000).map(|n| format!("private line {n}\n")));
    let result = format!("{lines}{KEY} private {KEY}\n{lines}");
    sent(
        &rig,
        CHAT,
        request(CHAT, &[User(&format!("private {KEY}")), Tool("1", &result)]),
    );
    let stored = stored(&rig);
    assert!(stored.len() < 2000, "{}", stored.len());
    assert!(
        ["private", "ghp_", "REDACTED"]
            .iter()
            .all(|text| !stored.contains(text))
    );
}

#[test]
fn a_rewrite_larger_than_one_value_is_remembered() {
    let rig = Rig::start(&policy(&[&replacing_results(150_000)]));
    let talk = request(CHAT, &[Tool("1", "x"), Model("A"), User("Next")]);
    let first = sent(&rig, CHAT, &talk);
    assert!(first.len() > 150_000);
    reload(&rig, &[ALLOW]);
    assert!(sent(&rig, CHAT, &talk) == first);
}

#[test]
fn a_full_store_forgets_only_the_turns_that_the_client_has_dropped() {
    let rig = Rig::start(&policy(&[&replacing_results(500_000)]));
    // Together these take more than a session's 8 MiB.
    for turn in 0..18 {
        let id = turn.to_string();
        let talk = request(CHAT, &[User("Kept"), Tool(&id, "x")]);
        sent(&rig, CHAT, &talk);
    }
    sent(&rig, CHAT, request(CHAT, &[User("Kept"), Tool("17", "x")]));
    assert_eq!(counts(&rig), [1, 18]);
    assert!(stored(&rig).len() < 4 << 20);
}

#[test]
fn no_reply_is_given_while_the_history_cannot_be_written() {
    let rig = Rig::start(&policy(&[SECRETS]));
    let store = Connection::open(rig.dir.path().join("state.db")).unwrap();
    let refuse =
        "CREATE TRIGGER refuse BEFORE INSERT ON entries BEGIN SELECT raise(FAIL, 'full'); END";
    store.execute_batch(refuse).unwrap();
    let talk = request(CHAT, &[User(&format!("Use {KEY}"))]);
    let named = rig.post(CHAT, &talk);
    assert!(named.status >= 400, "{named:?}");
    assert!(rig.upstream.requests().is_empty());

    // An opening with no session header may be stored only after the upstream's answer.
    let opening = rig.post_with(CHAT, &[], &talk);
    assert_eq!(opening.json()["error"]["code"], "hookcell_failed");
    assert!((rig.upstream.requests().iter()).all(|got| !got.body.contains(KEY)));

    store.execute_batch("DROP TRIGGER refuse").unwrap();
    assert_eq!(rig.post_with(CHAT, &[], &talk).status, 200);
}
