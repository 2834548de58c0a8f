//! Which requests share a session.

use hookcell_tests::gateway::{Answer, Rig};
use hookcell_tests::plugins::succeed;
use serde_json::{Value, json};

use super::wire::{ALLOW, CHAT, CHAT_END, chat_delta, last_session, rule, talk};

fn session(rig: &Rig, path: &str, headers: &[(&str, &str)], body: Value) -> String {
    let reply = rig.post_with(path, headers, body);
    assert_eq!(reply.status, 200, "{reply:?}");
    last_session(rig)
}

fn chat(messages: &[Value]) -> Value {
    json!({"model": "m", "messages": messages})
}

fn says(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn call_and_result(id: &str) -> Vec<Value> {
    let call = json!({"id": id, "type": "function", "function": {"name": "t", "arguments": "{}"}});
    let result = json!({"role": "tool", "tool_call_id": id, "content": "Done"});
    vec![json!({"role": "assistant", "tool_calls": [call]}), result]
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

#[test]
fn a_session_goes_on_after_a_request_that_ended_with_the_models_words() {
    let rig = Rig::start(ALLOW);
    let (messages, count) = ("/v1/messages", "/v1/messages/count_tokens");
    let first = session(&rig, messages, &[], talk(&["Hi"]));
    assert_eq!(session(&rig, count, &[], talk(&["Hi", "ok"])), first);
    let mut history = talk(&["Hi", "ok", "Search", "Paused"]);
    assert_eq!(
        session(&rig, messages, &[], talk(&["Hi", "ok", "Search"])),
        first
    );
    assert_eq!(session(&rig, messages, &[], history.clone()), first);
    let more = [says("assistant", "Found"), says("user", "Thanks")];
    history["messages"].as_array_mut().unwrap().extend(more);
    assert_eq!(session(&rig, messages, &[], history), first);
}

#[test]
fn a_reference_leads_to_the_session_that_got_the_item() {
    let rig = Rig::start(ALLOW);
    let ask = |input| {
        session(
            &rig,
            "/v1/responses",
            &[],
            json!({"model": "m", "input": input}),
        )
    };
    let user = |text| says("user", text);
    let sessions = ["msg_ann", "msg_bob"].map(|id| {
        let message = json!({"type": "message", "id": id, "role": "assistant", "content": []});
        let response = json!({"id": format!("resp_{id}"), "output": [message]});
        rig.upstream.answer(Answer::json(response));
        (id, ask(json!([user("Hi")])))
    });
    for (id, own) in &sessions {
        for last in ["More", "More, edited"] {
            let reference = json!({"type": "item_reference", "id": id});
            assert_eq!(&ask(json!([user("Hi"), reference, user(last)])), own);
        }
    }
    let other = ask(json!([user("Hi"), {"role": "assistant", "content": "ok"}, user("More")]));
    assert!(sessions.iter().all(|(_, own)| *own != other));
}

#[test]
fn an_opening_that_waits_for_a_person_finds_its_session_again_until_it_has_passed() {
    let ask = rule(
        "input",
        "{ decision = 'deny', reason = 'review', approval = {} }",
    );
    let rig = Rig::start(&format!("approval.resolver = 'deferred'\n{ALLOW}{ask}"));
    let open = || rig.post_with(CHAT, &[], talk(&["Refund me"]));
    let refused = open().text;
    assert_eq!(open().text, refused);
    let id = &refused.split_once("(question ").unwrap().1[..10];
    succeed(hookcell_tests::hookcell(rig.dir.path()).args(["approvals", "approve", id]));
    assert_eq!(open().status, 200);
    let approved = last_session(&rig);
    assert_eq!(open().status, 400);
    let refused = last_session(&rig);
    assert_ne!(refused, approved);

    rig.post_with(CHAT, &[], talk(&["Refund me", "ok", "Never mind"]));
    assert_eq!(last_session(&rig), refused);
    open();
    assert_ne!(last_session(&rig), refused);
}

#[test]
fn a_request_that_got_no_reply_costs_no_session_whether_it_is_dropped_or_kept() {
    let deny = |point| {
        let when = format!(r#"point == "{point}" && "No" in strings(target)"#);
        format!("{{ when = '{when}', verdict = {{ decision = 'deny' }} }}")
    };
    let rules = ["input", "output"].map(deny).join(", ");
    let rig = Rig::start(&format!(
        "{ALLOW}[[interceptor]]\nsource = 'builtin:rules'\nsettings.rule = [{rules}]"
    ));
    let denied = || Answer::events([chat_delta("No"), CHAT_END.into()]);
    let failures: [(&str, &dyn Fn() -> Option<Answer>); 3] = [
        ("No", &|| None),
        ("Fail", &|| Some(Answer::json("{}").status(529))),
        ("Deny", &|| Some(denied())),
    ];
    for (prompt, answer) in failures {
        // The client keeps nothing, the prompt, or the start of a reply too.
        for kept in 0..3 {
            let id = format!("call_{prompt}_{kept}");
            let mut messages = [vec![says("user", "Hi")], call_and_result(&id)].concat();
            let own = session(&rig, CHAT, &[], chat(&messages));
            messages.extend([says("assistant", "ok"), says("user", prompt)]);
            answer().into_iter().for_each(|it| rig.upstream.answer(it));
            assert!(
                !rig.post_with(CHAT, &[], chat(&messages))
                    .text
                    .contains("choices")
            );
            messages.push(says("assistant", "Well"));
            messages.truncate(4 + kept);
            messages.push(says("user", "Other words"));
            assert_eq!(session(&rig, CHAT, &[], chat(&messages)), own);
        }
    }

    // Without a call, anyone may have had the same conversation so far.
    let own = session(&rig, CHAT, &[], talk(&["Hello"]));
    rig.post_with(CHAT, &[], talk(&["Hello", "ok", "No"]));
    session(&rig, CHAT, &[], talk(&["Hello"]));
    assert_ne!(
        session(&rig, CHAT, &[], talk(&["Hello", "ok", "I am Bob"])),
        own
    );
    let mut next = talk(&["Hello", "ok", "No"]);
    next["messages"]
        .as_array_mut()
        .unwrap()
        .push(says("user", "Sorry"));
    assert_eq!(session(&rig, CHAT, &[], next), own);
}

#[test]
fn conversations_that_open_alike_are_told_apart_by_the_models_calls() {
    let rig = Rig::start(ALLOW);
    let sessions = ["call_ann", "call_bob"].map(|id| {
        let reply = json!({"choices": [{"index": 0, "message": call_and_result(id)[0]}]});
        rig.upstream.answer(Answer::json(reply));
        (id, session(&rig, CHAT, &[], talk(&["Hi"])))
    });
    for (id, own) in &sessions {
        let next = [vec![says("user", "Hi")], call_and_result(id)].concat();
        assert_eq!(&session(&rig, CHAT, &[], chat(&next)), own);
    }
    let third = session(&rig, CHAT, &[], talk(&["Hi", "ok", "I am Eve"]));
    assert!(sessions.iter().all(|(_, own)| *own != third));
}
