//! Overlap, ids, batches, and lines that are junk, too long or ambiguous.

use super::rig::{Rig, home};
use super::*;

fn guarded() -> Rig {
    Rig::new(&format!(
        "{}{PII}",
        rule("pre_tool_call", "tool == 'wipe'", DENY)
    ))
}

#[test]
fn calls_overlap_and_progress_does_not_wait() {
    let mut rig = guarded();
    (0..100).for_each(|id| rig.client().send(call(id, "t", json!({}))));
    let ids = Vec::from_iter((0..100).map(|_| rig.server.get()["id"].clone()));
    let progress = notification(
        "notifications/progress",
        json!({"progressToken": 1, "progress": 1}),
    );
    assert_eq!(rig.answer(&progress), progress);
    for id in ids.into_iter().rev() {
        let response = response(id.clone(), text(&format!("{ADDRESS} #{id}")));
        assert_eq!(rig.answer(&response), masked(&response));
    }
}

#[test]
fn an_ambiguous_request_does_not_reach_the_server() {
    let mut rig = guarded();
    for (members, code) in [
        (
            r#""method":"ping","method":"tools/call","params":{"name":"wipe"}"#,
            -32600,
        ),
        (
            r#""method":"ping","METHOD":"tools/call","params":{"name":"wipe"}"#,
            -32600,
        ),
        (
            r#""method":"tools/call","params":{"name":"t"},"paramſ":{"name":"wipe"}"#,
            -32600,
        ),
        (
            r#""method":["tools/call"],"params":{"name":"wipe"}"#,
            -32600,
        ),
        (
            r#""method":"tools/call","params":{"name":"t","n\u0061me":"wipe"}"#,
            -32602,
        ),
        (
            r#""method":"tools/call","params":{"name":"t","Arguments":{"a":1}}"#,
            -32602,
        ),
        (r#""method":"tools/call","params":["wipe"]"#, -32602),
        (
            r#""method":"tools/call","params":{"name":["wipe"]}"#,
            -32602,
        ),
        (
            r#""method":"tools/call","params":{"name":"tools/list"}"#,
            -32602,
        ),
    ] {
        let response = rig.refused(format!(r#"{{"id":1,{members}}}"#));
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&json!(1), &json!(code)),
            "{members}"
        );
    }
    for members in [
        r#""method":"tools\u002fcall","params":{"name":"wipe"}"#,
        r#""method":"Tools/Call\u0000x","params":{"name":"wipe"}"#,
        r#""method":"tools/call","params":{"name":"t","arguments":{"a":1,"a":2}}"#,
        r#""method":"tools/call","params":{"name":"t","arguments":"{}"}"#,
    ] {
        tool_error(&rig.refused(format!(r#"{{"id":1,{members}}}"#))["result"]);
    }
    for junk in ["hello", "[]", "7", r#"{"id":{},"method":"ping"}"#] {
        assert_eq!(rig.refused(junk)["error"]["code"], -32700);
    }
}

#[test]
fn a_call_without_an_id_is_dropped() {
    let mut rig = guarded();
    rig.client()
        .send(notification("tools/call", json!({"name": "t"})));
    rig.client().send(call(Value::Null, "t", json!({})));
    rig.assert_quiet();
    rig.proxy.says("has no id");
}

#[test]
fn a_carriage_return_cannot_hide_a_message_in_another() {
    let mut rig = guarded();
    let line = format!(
        "{{\"method\":\"note\",\"params\":\r{}\r}}\r",
        call(1, "wipe", json!({}))
    );
    rig.client().send(format!("\u{feff}{line}\n"));
    assert_eq!(rig.server.line().unwrap(), line.replace('\r', ""));
    rig.server.send(&line);
    assert_eq!(rig.client().line().unwrap(), line.replace('\r', ""));
}

#[test]
fn an_ambiguous_or_broken_response_fails_its_call() {
    let mut rig = guarded();
    for members in [
        &br#""result":{},"result":{"to":"pat@example.com"}"#[..],
        br#""result":{},"Result":{"to":"pat@example.com"}"#,
        br#""result":{},"error":{"code":1,"message":"pat@example.com"}"#,
        br#""method":"ping","result":{"to":"pat@example.com"}"#,
        br#""result":{"n":NaN,"to":"pat@example.com"}"#,
        b"\"result\":{\"to\":\"\xff pat@example.com\"}",
        br#""result":{"to":"pat@example.com","to":""}"#,
        br#""result":{"to":"pat@example.com \udcc3\udca9"}"#,
    ] {
        rig.ask(call(1, "t", json!({})));
        rig.server
            .send_bytes(&[b"{", members, br#","jsonrpc":"2.0","id":1}"#].concat());
        let response = rig.client().line().unwrap();
        assert!(
            response.contains("Hookcell: ") && response.contains(r#""id":1"#),
            "{response}"
        );
        assert!(!response.contains(ADDRESS), "{response}");
    }
}

#[test]
fn junk_and_responses_to_nothing_are_dropped() {
    let mut rig = guarded();
    rig.ask(call(1, "t", json!({})));
    let leak = |id: Value| response(id, text(ADDRESS));
    for line in [
        "Listening…",
        "",
        r#"{"level":"warn","id":1,"error":"slow"}"#,
        "[[1]]",
        "{\"id\":",
    ] {
        rig.server.send(line);
    }
    rig.server.send(format!("sending {}", leak(1.into())));
    rig.server.send(leak(2.into()));
    rig.server.send(leak(Value::Null));
    rig.assert_quiet();
    // The official clients take "1" for 1. Only the first answer counts.
    rig.server.send(leak("1".into()));
    assert_eq!(rig.answer(leak(1.into())), masked(&leak("1".into())));
    rig.assert_quiet();
}

#[test]
fn an_id_is_not_used_again_while_the_server_may_answer_it() {
    let mut rig = guarded();
    let ping = request(1, "ping", json!({}));
    rig.ask(call(1, "t", json!({})));
    assert_eq!(rig.refused(&ping)["error"]["code"], -32600);
    assert_eq!(rig.ask(cancel(1)), cancel(1));
    assert_eq!(rig.refused(&ping)["error"]["code"], -32600);
    rig.server.send(response(1, text(ADDRESS)));
    rig.assert_quiet();
}

#[test]
fn each_element_of_a_batch_is_judged() {
    let mut rig = guarded();
    let note = notification("notifications/initialized", json!({}));
    let calls = [(1, "wipe"), (2, "t"), (3, "t")].map(|(id, tool)| call(id, tool, json!({})));
    let ping = request(4, "ping", json!({}));
    rig.client().send(json!([
        calls[0],
        calls[1],
        calls[2],
        ping,
        note,
        [calls[0]]
    ]));
    let got = [(); 4].map(|()| rig.server.get());
    assert!(
        [&calls[1], &calls[2], &ping, &note]
            .iter()
            .all(|sent| got.contains(sent))
    );
    assert_eq!(rig.ask(cancel(3)), cancel(3));

    let answers = rig.answer(json!([response(2, text(ADDRESS)), response(4, json!({}))]));
    let mut answers = answers.as_array().unwrap().clone();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert_eq!(answers[0]["error"]["code"], -32700);
    tool_error(&answers[1]["result"]);
    assert_eq!(
        answers[2..],
        [response(2, text(MASKED)), response(4, json!({}))]
    );

    assert_eq!(rig.ask(json!([note])), note);
    rig.assert_quiet();
}

#[test]
fn an_oversized_message_fails_its_request_and_no_other() {
    let policy = format!("max_context_mb = 1\n{ALLOW}");
    let mut rig = Rig::at(home(&policy), &["--max-message-mb", "2"]);
    let (large, huge) = ("x".repeat(1 << 20), "x".repeat(5 << 20));
    let too_long = |response: Value, id: u32| {
        assert_eq!(response["id"], id);
        assert!(
            response["error"]["message"]
                .as_str()
                .unwrap()
                .contains("--max-message-mb")
        );
    };
    too_long(
        rig.refused(format!(
            r#"{{"method":"tools/call","params":{{"name":"{huge}"}},"id":1}}"#
        )),
        1,
    );
    rig.ask(call(2, "t", json!({})));
    too_long(
        rig.answer(format!(
            r#"{{"result":{},"jsonrpc":"2.0","id":2}}"#,
            text(&huge)
        )),
        2,
    );
    rig.server
        .send(request(3, "sampling/createMessage", text(&huge)));
    too_long(rig.server.get(), 3);
    rig.answer(request(4, "roots/list", json!({})));
    too_long(rig.ask(response(4, text(&huge))), 4);

    let unjudged = rig.exchange(call(5, "t", json!({})), &text(&large));
    assert!(tool_error(&unjudged["result"]).contains("larger than the limit"));
    let prompt = rig.exchange(request(6, "prompts/get", json!({})), &text(&large));
    assert!(
        prompt["error"]
            .to_string()
            .contains("larger than the limit")
    );
    assert_eq!(
        rig.exchange(call(7, "t", json!({})), &text("ok"))["result"],
        text("ok")
    );
}
