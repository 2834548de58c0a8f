//! Event streams, resuming them, the server's own requests, and cancellation.

use super::*;

const PRIMING: &str = "id: e1\nretry: 500\ndata: \n\n";

#[test]
fn a_stream_keeps_its_ids_retry_and_comments_around_what_is_masked() {
    let rig = Listening::new(PII);
    let log = notification(
        "notifications/message",
        json!({"level": "info", "data": ADDRESS}),
    );
    let done = response(1, text("ok"));
    let stream = format!(
        "{PRIMING}: alive\r\n\r\n{}{}",
        event("e2", log),
        event("e3", done)
    );
    let answer = Answer::events(stream.as_bytes().chunks(3));
    let reply = rig.exchange(&[SESSION], call(1, "t", json!({})), answer);
    assert_eq!(reply.headers["content-type"], "text/event-stream");
    assert_eq!(reply.text, stream.replace(ADDRESS, MASKED));
}

#[test]
fn lines_that_are_no_part_of_an_event_are_left_out() {
    let rig = Listening::new(PII);
    let (result, done) = (
        response(1, text(ADDRESS)),
        event("", response(1, text("ok"))),
    );
    let stream = format!("data: {result:#}\n\n{result}\n\nretry: {ADDRESS}\n{done}");
    let reply = rig.exchange(&[], call(1, "t", json!({})), Answer::events([stream]));
    assert_eq!(reply.text.trim_start(), done);
}

#[test]
fn a_result_that_is_too_long_on_a_resumed_stream_fails_its_own_call() {
    for session in [&[SESSION][..], &[]] {
        let rig = Listening::start(ALLOW, &["--max-message-mb", "1"], &[]);
        rig.exchange(session, call(1, "t", json!({})), Answer::events([PRIMING]));
        rig.exchange(
            session,
            call(2, "t", json!({})),
            Answer::events(["id: f1\n\n"]),
        );
        let resume = [session, &[("last-event-id", "e1")]].concat();
        assert!(messages(&rig.get(&resume, &[])).is_empty());
        let long = response(1, text(&"x".repeat(2 << 20)));
        let [error] = &messages(&rig.get(&resume, &[event("e2", long)]))[..] else {
            panic!("one error")
        };
        assert_eq!(error["id"], 1);
        assert!(error["error"].to_string().contains("--max-message-mb"));
    }
}

#[test]
fn a_result_on_a_resumed_stream_is_judged_once_and_repeats_as_judged() {
    for session in [&[SESSION][..], &[]] {
        let rig = Listening::new(PII);
        let first = rig.exchange(session, call(1, "t", json!({})), Answer::events([PRIMING]));
        assert_eq!(first.text, PRIMING);
        let resume = [session, &[("last-event-id", "e1")]].concat();
        let result = response(1, text(ADDRESS));
        for _ in 0..2 {
            let reply = rig.get(&resume, &[event("e2", &result)]);
            assert_eq!(messages(&reply), [masked(&result)]);
            assert_eq!(rig.server.last().header("last-event-id"), Some("e1"));
        }
        let others = [response(1, text("other")), response(2, text(ADDRESS))];
        let reply = rig.get(&resume, &others.map(|other| event("e3", other)));
        assert_eq!(reply.text, "event: message\nid: e3\n\n".repeat(2));
        assert_eq!(emissions(&rig.home, "post_tool_call"), 1);
    }
}

#[test]
fn a_result_is_judged_as_that_of_its_own_sessions_call() {
    let rig = Listening::new(&rule("post_tool_call", "tool == 'vault'", DENY));
    let other = (SESSION.0, "s-2");
    rig.exchange(
        &[SESSION],
        call(1, "vault", json!({})),
        Answer::events([PRIMING]),
    );
    rig.exchange(&[other], call(1, "t", json!({})), Answer::events([PRIMING]));
    let again = rig.post(&[SESSION], call(1, "t", json!({}))).json();
    assert_eq!(again["error"]["code"], -32600);

    let result = [event("e2", response(1, text("gold")))];
    assert!(tool_error(&messages(&rig.get(&[SESSION], &result))[0]["result"]).ends_with("today."));
    assert_eq!(
        messages(&rig.get(&[other], &result))[0]["result"],
        text("gold")
    );
}

#[test]
fn the_servers_request_and_the_clients_answer_are_both_judged() {
    let no_sampling = rule(
        "post_tool_call",
        "tool == 'mcp:server:sampling/createMessage'",
        DENY,
    );
    for session in [&[SESSION][..], &[]] {
        let rig = Listening::new(&format!("{no_sampling}{PII}"));
        let question = request(5, "elicitation/create", json!({"message": ADDRESS}));
        let sampling = request(6, "sampling/createMessage", json!({"systemPrompt": "hi"}));
        let reply = rig.get(session, &[event("", &question), event("", sampling)]);
        assert_eq!(messages(&reply), [masked(&question)]);
        let refusal = rig.server.last();
        assert_eq!(refusal.header(SESSION.0), session.first().map(|it| it.1));
        assert_eq!(
            (&refusal.json()["id"], &refusal.json()["error"]["code"]),
            (&json!(6), &json!(403))
        );

        let answer = response(5, json!({"action": "accept", "content": {"mail": ADDRESS}}));
        assert_eq!(rig.exchange(session, &answer, empty(202)).status, 202);
        assert_eq!(rig.server.last().json(), masked(&answer));
    }
}

#[test]
fn requests_inside_a_result_and_their_answers_are_judged() {
    let rig = Listening::new(PII);
    let question = json!({"method": "elicitation/create", "params": {"message": ADDRESS}});
    let result = response(
        1,
        json!({"resultType": "input_required", "inputRequests": {"a": question}}),
    );
    let reply = rig.exchange(
        &[MODERN],
        modern(call(1, "t", json!({}))),
        Answer::json(&result),
    );
    assert_eq!(reply.json(), masked(&result));
    let mut retry = modern(call(2, "t", json!({})));
    retry["params"]["inputResponses"] =
        json!({"a": {"action": "accept", "content": {"m": ADDRESS}}});
    rig.exchange(&[MODERN], &retry, ok(2));
    assert_eq!(rig.server.last().json(), masked(&retry));
}

#[test]
fn hanging_up_reaches_the_server_and_in_2025_cancels_nothing() {
    let rig = Listening::new(ALLOW);
    let listen = modern(request(1, "subscriptions/listen", json!({})));
    for (header, asked) in [(MODERN, listen), (SESSION, call(1, "t", json!({})))] {
        let (answer, stream) = Answer::live();
        rig.server.answer(answer);
        let mut reply = rig.open("POST", &[header], asked);
        stream.send(PRIMING.into()).unwrap();
        read_until(&mut reply, "retry");
        drop(reply);
        wait_for_hang_up(&stream);
    }
    assert_eq!(rig.server.requests().len(), 2);
    let result = response(1, text("ok"));
    assert_eq!(
        messages(&rig.get(&[SESSION], &[event("e2", &result)])),
        [result]
    );
}

#[test]
fn a_cancellation_reaches_the_server_and_a_late_answer_is_dropped() {
    let rig = Listening::new(ALLOW);
    rig.exchange(
        &[SESSION],
        call(1, "t", json!({})),
        Answer::events([PRIMING]),
    );
    assert_eq!(rig.exchange(&[SESSION], cancel(1), empty(202)).status, 202);
    assert_eq!(rig.server.last().json(), cancel(1));
    let late = rig.get(&[SESSION], &[event("e2", response(1, text("late")))]);
    assert!(messages(&late).is_empty());
}

#[test]
fn a_cancelled_call_frees_its_place_though_both_sides_leave_its_reply_open() {
    let ((streamed, _stream), (_hold, release)) = (Answer::live(), std::sync::mpsc::channel());
    for answer in [streamed, ok(1).after(release)] {
        let rig = Listening::start(ALLOW, &["--max-concurrent", "1"], &[]);
        rig.server.answer(answer);
        let _reply = rig.open("POST", &[SESSION], call(1, "t", json!({})));
        received(&rig.server, 0);
        let next = || rig.post(&[SESSION], call(2, "t", json!({}))).status;
        assert_eq!(next(), 503);
        rig.exchange(&[SESSION], cancel(1), empty(202));
        eventually("a place", || (next() == 200).then_some(()));
    }
}

#[test]
fn cancelling_withdraws_a_question_in_either_revision() {
    let asks = rule(
        "pre_tool_call",
        "tool == 'pay'",
        "{ decision = 'deny', reason = 'r', approval = {} }",
    );
    let policy = format!("[approval]\nresolver = 'queue'\ntimeout_ms = 600000\n{asks}");
    let rig = Listening::start(&policy, &["--max-concurrent", "1"], &[]);
    let wait_for_question = |is_wanted: bool| {
        eventually("the queue", || {
            let mut command = hookcell_tests::hookcell(rig.home.path());
            let list = command
                .args(["approvals", "list", "--json"])
                .output()
                .unwrap();
            (list.stdout.starts_with(b"{") == is_wanted).then_some(())
        });
    };
    let mut reply = rig.open("POST", &[SESSION], call(1, "pay", json!({})));
    wait_for_question(true);
    assert_eq!(rig.exchange(&[SESSION], cancel(1), empty(202)).status, 202);
    read_until(&mut reply, "202 Accepted");
    wait_for_question(false);

    let reply = rig.open("POST", &[MODERN], modern(call(1, "pay", json!({}))));
    wait_for_question(true);
    drop(reply);
    wait_for_question(false);
    assert_eq!(rig.server.requests().len(), 1);
}
