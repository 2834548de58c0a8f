//! Whole replies, batches, and a server that fails.

use super::*;

#[test]
fn clean_messages_and_the_session_pass_byte_for_byte() {
    let rig = Listening::new(PII);
    let asked = "{ \"jsonrpc\":\"2.0\",\n \"id\":1, \"method\":\"initialize\", \"x\":1.50 }";
    let answered =
        r#"{"result": {"protocolVersion":"2025-11-25", "n":1e2}, "id":1,"jsonrpc":"2.0"}"#;
    let reply = rig.exchange(
        &[],
        asked,
        Answer::json(answered).header(SESSION.0, SESSION.1),
    );
    assert_eq!(rig.server.last().body, asked);
    assert_eq!((reply.status, reply.text.as_str()), (200, answered));
    assert_eq!(reply.headers[SESSION.0], SESSION.1);

    let headers = [SESSION, ("mcp-protocol-version", "2025-11-25")];
    let ready = notification("notifications/initialized", json!({}));
    let reply = rig.exchange(&headers, &ready, empty(202));
    assert_eq!((reply.status, reply.text.as_str()), (202, ""));
    for (name, value) in headers {
        assert_eq!(rig.server.last().header(name), Some(value));
    }
    assert_eq!(rig.server.last().header("mcp-method"), None);

    for (method, status) in [("DELETE", 200), ("DELETE", 405), ("GET", 405)] {
        rig.server.answer(empty(status));
        assert_eq!(rig.proxy.send(method, "/mcp", &headers, "").status, status);
        let got = rig.server.last();
        assert_eq!(
            (&*got.method, got.header(SESSION.0)),
            (method, Some(SESSION.1))
        );
    }
}

#[test]
fn calls_and_results_are_masked_and_a_denied_call_never_leaves() {
    let rig = Listening::new(&(rule("pre_tool_call", "tool == 'rm'", DENY) + PII));
    let (asked, answered) = (
        call(1, "t", json!({"to": ADDRESS})),
        response(1, text(ADDRESS)),
    );
    let reply = rig.exchange(&[], &asked, Answer::json(&answered));
    assert_eq!(rig.server.last().json(), masked(&asked));
    assert_eq!(without_announcements(reply.json()), masked(&answered));

    let reply = rig.post(&[], call(2, "rm", json!({})));
    assert!(tool_error(&reply.json()["result"]).ends_with("Not today."));
    assert_eq!((reply.status, rig.server.requests().len()), (200, 1));
}

#[test]
fn a_batch_goes_on_without_its_denied_calls_and_all_get_an_answer() {
    let rig = Listening::new(&(rule("pre_tool_call", "tool == 'rm'", DENY) + PII));
    let passed = [call(1, "t", json!({})), call(3, "t", json!({}))];
    let batch = json!([passed[0], call(2, "rm", json!({})), passed[1]]);
    let answers = json!([response(3, text(ADDRESS)), response(1, text("ok"))]);

    let whole = rig.exchange(&[SESSION], &batch, Answer::json(&answers));
    assert_eq!(rig.server.last().json(), json!(passed));
    let mut whole = without_announcements(whole.json());
    let refused = whole.as_array_mut().unwrap().remove(0);
    assert!(tool_error(&refused["result"]).ends_with("Not today."));
    assert_eq!((&refused["id"], whole), (&json!(2), masked(&answers)));

    let streamed = rig.exchange(&[SESSION], &batch, Answer::events([event("", &answers)]));
    assert_eq!(messages(&streamed), [refused, masked(&answers)]);
}

#[test]
fn bodies_that_tell_the_revision_pass_unless_the_policy_objects() {
    let rig = Listening::new(PII);
    for (status, body) in [
        (
            400,
            r#"{"jsonrpc":"2.0", "id":1,"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}}"#,
        ),
        (
            400,
            r#"{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session"},"id":null}"#,
        ),
        (
            404,
            r#"{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Gone"}}"#,
        ),
        (404, "Not found\n"),
        (405, ""),
        (429, "Slow down, pat@example.com"),
        (
            400,
            r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"pat@example.com"}}"#,
        ),
    ] {
        let asked = request(1, "server/discover", json!({}));
        let reply = rig.exchange(&[SESSION], asked, Answer::json(body).status(status));
        assert_eq!(
            (reply.status, reply.text),
            (status, body.replace(ADDRESS, MASKED))
        );
    }
}

#[test]
fn an_answer_that_cannot_be_judged_becomes_an_error() {
    let rig = Listening::start(PII, &["--max-message-mb", "1"], &[]);
    let twice = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{}},"result":"{ADDRESS}"}}"#);
    let long = response(1, text(&ADDRESS.repeat(100_000)));
    for (answer, cause) in [
        (Answer::json(&twice), "more than one way"),
        (Answer::events([event("", &twice)]), "more than one way"),
        (Answer::json(ADDRESS), "no readable answer"),
        (Answer::events([event("", ADDRESS)]), "no readable answer"),
        (
            Answer::json(response(2, text(ADDRESS))),
            "no readable answer",
        ),
        (
            Answer::json(json!({"jsonrpc": "2.0", "error": {"code": 1, "message": "Busy"}})),
            "Busy",
        ),
        (Answer::json(&long), "--max-message-mb"),
        (Answer::events([event("7", &long)]), "--max-message-mb"),
    ] {
        let reply = rig.exchange(&[], call(1, "t", json!({})), answer);
        let error = messages(&reply).pop().unwrap_or_else(|| reply.json());
        assert_eq!(error["id"], 1);
        assert!(
            error["error"]["message"].to_string().contains(cause),
            "{error}"
        );
        assert!(!reply.text.contains(ADDRESS));
    }
}

#[test]
fn a_message_that_cannot_be_judged_never_leaves() {
    let rig = Listening::start(ALLOW, &["--max-message-mb", "1"], &[]);
    let twice = r#"{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}"#;
    for (body, status) in [
        (String::new(), 400),
        (twice.to_owned(), 400),
        (
            notification("tools/call", json!({"name": "t"})).to_string(),
            400,
        ),
        (response(9, json!({})).to_string(), 400),
        (
            call(1, "t", json!({"x": "x".repeat(1 << 20)})).to_string(),
            413,
        ),
    ] {
        let reply = rig.post(&[], body);
        assert_eq!(reply.status, status);
        assert!(reply.json()["error"]["code"].is_i64());
    }
    assert!(rig.server.requests().is_empty());
}

#[test]
fn a_server_that_refuses_redirects_or_is_down_gives_a_clear_error() {
    let (rig, elsewhere) = (Listening::new(ALLOW), Upstream::start());
    let (_socket, url) = dead_url();
    let down = Listening::in_front_of(Upstream::start(), &url, ALLOW, &[], &[]);
    let challenge = empty(401).header("www-authenticate", "Bearer resource_metadata=\"x\"");
    for (rig, answer, cause) in [
        (&rig, challenge, "refused the proxy with 401"),
        (
            &rig,
            empty(307).header("location", &elsewhere.url),
            "not followed",
        ),
        (&down, ok(1), "cannot reach the server: Connection refused"),
    ] {
        let reply = rig.exchange(&[SESSION], call(1, "t", json!({})), answer);
        assert_eq!((reply.status, &reply.json()["id"]), (502, &json!(1)));
        assert!(reply.text.contains(cause), "{reply:?}");
        assert!(!reply.headers.contains_key("www-authenticate"));
        assert!(!(reply.text + &rig.proxy.log()).contains("hunter2"));
    }
    assert_eq!(elsewhere.connections(), 0);
}
