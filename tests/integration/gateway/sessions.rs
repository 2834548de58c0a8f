//! Which requests share a session.

use hookcell_tests::gateway::{Answer, Rig};
use serde_json::{Value, json};

use super::wire::{ALLOW, CHAT, last_session, rule, talk};

fn session(rig: &Rig, path: &str, headers: &[(&str, &str)], body: Value) -> String {
    let reply = rig.post_with(path, headers, body);
    assert_eq!(reply.status, 200, "{reply:?}");
    last_session(rig)
}

#[test]
fn a_clients_id_names_a_session_under_its_key_alone() {
    let mut rig = Rig::start(ALLOW);
    let named = |rig: &Rig, key, header, id| {
        session(
            rig,
            CHAT,
            &[("x-api-key", key), (header, id)],
            talk(&["Hi"]),
        )
    };
    let first = named(&rig, "key-of-ann", "x-claude-code-session-id", "7");
    assert!(
        first.starts_with("gateway:") && first.ends_with(":7"),
        "{first}"
    );
    assert_ne!(
        named(&rig, "key-of-bob", "x-claude-code-session-id", "7"),
        first
    );
    assert_ne!(
        named(&rig, "key-of-ann", "x-claude-code-session-id", "8"),
        first
    );
    let long = "7".repeat(2000);
    assert_ne!(named(&rig, "key-of-ann", "session-id", &long), first);
    rig.restart();
    for header in [
        "x-hookcell-session",
        "session-id",
        "session_id",
        "x-session-affinity",
    ] {
        assert_eq!(named(&rig, "key-of-ann", header, "7"), first);
    }
}

#[test]
fn a_conversation_with_no_header_keeps_its_session_and_shares_it_with_no_other() {
    let mut rig = Rig::start(ALLOW);
    let say = |rig: &Rig, turns: &[&str]| session(rig, CHAT, &[], talk(turns));
    let (one, other) = (say(&rig, &["Hi"]), say(&rig, &["Hi"]));
    assert_ne!(one, other);
    let ann = say(&rig, &["Hi", "ok", "I am Ann"]);
    let bob = say(&rig, &["Hi", "ok", "I am Bob"]);
    assert!(ann == other && bob != ann);
    rig.restart();
    let later = ["Hi", "ok", "I am Ann", "ok", "Bye"];
    assert_ne!(
        session(&rig, CHAT, &[("x-api-key", "another")], talk(&later)),
        ann
    );
    let mut of_a_user = talk(&later);
    of_a_user["user"] = json!("eve");
    assert_ne!(session(&rig, CHAT, &[], of_a_user), ann);
    assert_eq!([say(&rig, &later), say(&rig, &later)], [ann.as_str(); 2]);
    assert_eq!(say(&rig, &["Hi", "ok", "I am Bob", "ok", "Bye"]), bob);
}

#[test]
fn placeholders_hold_with_no_header_across_replicas_and_a_moving_cache_mark() {
    let rig = Rig::start(
        "[[interceptor]]\nsource = 'builtin:pii'\ngrant.state = true\nsettings.reversible = true\n",
    );
    let (text, mut opening) = ("Write to pat@example.com", talk(&[""]));
    opening["messages"][0]["content"] =
        json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    rig.post_with("/v1/messages", &[], opening);
    let masked = rig.upstream.last().json()["messages"][0]["content"][0]["text"].clone();
    assert!(masked.as_str().unwrap().contains("[PII:email:"), "{masked}");
    let next = talk(&[text, "ok", "Again"]).to_string();
    let headers = [("content-type", "application/json")];
    rig.replica().send("POST", "/v1/messages", &headers, &next);
    assert_eq!(rig.upstream.last().json()["messages"][0]["content"], masked);
}

#[test]
fn a_previous_response_leads_to_its_session() {
    let rig = Rig::start(ALLOW);
    let ask = |body| session(&rig, "/v1/responses", &[], body);
    let first = ask(json!({"model": "m", "input": "Hi"}));
    let events = [("created", "in_progress"), ("completed", "completed")].map(|(kind, status)| {
        let response = json!({"id": "resp_2", "status": status, "output": []});
        let event = json!({"type": format!("response.{kind}"), "response": response});
        format!("event: response.{kind}\ndata: {event}\n\n")
    });
    rig.upstream.answer(Answer::events(events));
    for (id, stream) in [("resp_1", true), ("resp_2", false)] {
        let body = json!({"model": "m", "input": id, "previous_response_id": id, "stream": stream});
        assert_eq!(ask(body), first);
    }
}

#[test]
fn a_conversations_steps_are_numbered_without_a_gap_whatever_became_of_its_opening() {
    let deny = rule("output", "{ decision = 'deny' }");
    for (policy, status) in [
        (ALLOW.to_owned(), 200),
        (ALLOW.to_owned(), 500),
        (format!("{ALLOW}{deny}"), 200),
    ] {
        let mut rig = Rig::start(&policy);
        if status != 200 {
            rig.upstream.answer(Answer::json("{}").status(status));
        }
        rig.post(CHAT, talk(&["Hi"]));
        let session = last_session(&rig);
        rig.restart();
        rig.post(CHAT, talk(&["Hi", "ok", "More"]));
        let log = std::fs::read_to_string(rig.dir.path().join("audit.jsonl")).unwrap();
        for (number, line) in log.lines().enumerate() {
            let record = &serde_json::from_str::<Value>(line).unwrap()["record"];
            assert_eq!(record["session_id"], session);
            assert_eq!(record["sequence"], number);
        }
        assert_eq!(log.matches(r#""interception_point":"input""#).count(), 2);
    }
}
