//! A client on stdio, and a remote server that forgets its session or its stream.

use std::sync::mpsc;

use super::stdio::{Bridged, handshake};
use super::*;

/// The new GET and the repeated call race, so both get these messages.
fn after_renewal(message: &Value) -> [Answer; 2] {
    [(); 2].map(|()| Answer::events([event("", message)]))
}

#[test]
fn a_session_that_expired_is_replaced_unseen() {
    let mut rig = Bridged::in_session(ALLOW, empty(405));
    let result = response(1, text("ok"));
    let answers = [empty(404), empty(404), handshake("s-2"), empty(202)];
    let answers = answers.into_iter().chain(after_renewal(&result));
    assert_eq!(rig.exchange(call(1, "t", json!({})), answers), result);
    let [first, second] = [0, 5].map(|number| received(&rig.server, number));
    assert_eq!(
        (&first.body, None),
        (&second.body, second.header(SESSION.0))
    );
    assert_eq!(received(&rig.server, 7).header(SESSION.0), Some("s-2"));
}

#[test]
fn a_400_or_404_means_expiry_only_if_a_ping_is_refused_too() {
    let mut rig = Bridged::in_session(ALLOW, empty(405));
    for status in [400, 404] {
        let refused = rig.exchange(call(1, "t", json!({})), [empty(status), ok(9)]);
        assert!(
            refused["error"]
                .to_string()
                .contains(&format!("answered {status}"))
        );
        assert_eq!(rig.server.last().json()["method"], "ping");
    }

    let result = response(2, text("ok"));
    let answers = [empty(400), empty(400), handshake("s-2"), empty(202)];
    let answers = answers.into_iter().chain(after_renewal(&result));
    assert_eq!(rig.exchange(call(2, "t", json!({})), answers), result);
    assert_eq!(rig.server.last().header(SESSION.0), Some("s-2"));
}

#[test]
fn a_new_session_gets_the_log_level_and_subscriptions_and_the_client_lists_again() {
    let mut rig = Bridged::in_session(ALLOW, empty(405));
    let standing = [
        ("logging/setLevel", json!({"level": "error"})),
        ("resources/subscribe", json!({"uri": "a:kept"})),
        ("resources/subscribe", json!({"uri": "a:left"})),
        ("resources/unsubscribe", json!({"uri": "a:left"})),
    ];
    for (id, (method, params)) in (1..).zip(&standing) {
        rig.exchange(request(id, method, params.clone()), [ok(id)]);
    }
    let capabilities = json!({"tools": {"listChanged": true}, "prompts": {}});
    let handshake = Answer::json(response(0, json!({"capabilities": capabilities})));
    let handshake = handshake.header(SESSION.0, "s-2");
    let result = response(5, text("ok"));
    let answers = [
        empty(404),
        empty(404),
        handshake,
        empty(202),
        empty(403),
        ok(9),
    ];
    let answers = answers.into_iter().chain(after_renewal(&result));
    let first = rig.exchange(call(5, "t", json!({})), answers);
    let mut got = [first, rig.proxy.client.get()];
    got.sort_by_key(|message| message.get("id").is_some());
    assert_eq!(got[0]["method"], "notifications/tools/list_changed");
    assert_eq!(got[1], result);
    for (number, (method, params)) in (11..).zip(&standing[..2]) {
        let repeat = received(&rig.server, number);
        assert_eq!(repeat.header(SESSION.0), Some("s-2"));
        let repeat = repeat.json();
        assert_eq!(
            (&repeat["method"], &repeat["params"]),
            (&json!(method), params)
        );
    }
    assert!(!received(&rig.server, 13).body.contains("a:left"));
}

#[test]
fn an_old_sessions_request_is_withdrawn_and_a_new_one_may_have_its_id() {
    let (mut rig, _stream) = Bridged::after_question(ALLOW);
    let ((first, one), (second, other)) = (Answer::live(), Answer::live());
    let answers = [
        empty(404),
        empty(404),
        handshake("s-2"),
        empty(202),
        first,
        second,
    ];
    let withdrawal = rig.exchange(call(1, "t", json!({})), answers);
    assert_eq!(withdrawal["method"], "notifications/cancelled");
    assert_eq!(withdrawal["params"]["requestId"], 5);

    received(&rig.server, 8);
    let ask = |id| event("", request(id, "roots/list", json!({})));
    one.send(ask(5).into()).unwrap();
    let asked = rig.proxy.client.get();
    let answer =
        |id: &Value, uri| json!({"jsonrpc": "2.0", "id": id, "result": {"roots": [{"uri": uri}]}});
    rig.proxy.client.send(answer(&json!(5), "file:///old"));
    rig.proxy.client.send(answer(&asked["id"], "file:///new"));
    assert_eq!(
        received(&rig.server, 9).json(),
        answer(&json!(5), "file:///new")
    );

    other.send(ask(6).into()).unwrap();
    let asked = rig.proxy.client.get();
    other.send(event("", cancel(6)).into()).unwrap();
    assert_eq!(rig.proxy.client.get()["params"]["requestId"], asked["id"]);
}

#[test]
fn a_handshake_that_fails_halfway_is_tried_again_by_the_next_call() {
    let mut rig = Bridged::in_session(ALLOW, empty(405));
    let error = json!({"jsonrpc": "2.0", "id": 0, "error": {"code": 1, "message": "Busy"}});
    for failing in [
        vec![Answer::json(error)],
        vec![handshake("s-2"), empty(503)],
    ] {
        let (answers, earlier) = ([empty(404), empty(404)], rig.server.requests().len());
        let got = rig.exchange(call(1, "t", json!({})), answers.into_iter().chain(failing));
        assert!(got["error"].is_object(), "{got}");
        assert_eq!(
            received(&rig.server, earlier).header(SESSION.0),
            Some(SESSION.1)
        );
    }
    rig.exchange(call(1, "t", json!({})), [ok(1)]);
    assert_eq!(rig.server.last().header(SESSION.0), Some(SESSION.1));
}

#[test]
fn a_call_that_is_cancelled_during_its_renewal_is_not_sent_again() {
    let (mut rig, (hold, release)) = (Bridged::in_session(ALLOW, empty(405)), mpsc::channel());
    let held = handshake("s-2").after(release);
    for answer in [
        empty(404),
        empty(404),
        held,
        empty(404),
        empty(202),
        empty(405),
    ] {
        rig.server.answer(answer);
    }
    rig.proxy.client.send(call(1, "pay", json!({})));
    received(&rig.server, 5);
    rig.proxy.client.send(cancel(1));
    received(&rig.server, 6);
    drop(hold);
    assert_eq!(received(&rig.server, 8).method, "GET");
    rig.proxy.client.close();
    assert_eq!(rig.proxy.ends(), Some(0));
    let requests = rig.server.requests();
    assert_eq!(
        requests
            .iter()
            .filter(|got| got.body.contains("pay"))
            .count(),
        1
    );
}

#[test]
fn a_call_whose_stream_breaks_after_a_renewal_fails_at_once() {
    let ((answer, stream), mut rig) = (Answer::live(), Bridged::in_session(ALLOW, empty(405)));
    rig.server.answer(answer);
    rig.proxy.client.send(call(1, "slow", json!({})));
    received(&rig.server, 3);
    stream.send(b"id: e1\nretry: 1\n\n".to_vec()).unwrap();
    let result = response(2, text("ok"));
    let answers = [empty(404), empty(404), handshake("s-2"), empty(202)];
    let answers = answers.into_iter().chain(after_renewal(&result));
    assert_eq!(rig.exchange(call(2, "t", json!({})), answers), result);
    drop(stream);
    assert_eq!(rig.proxy.client.get()["id"], 1);
    let requests = rig.server.requests();
    assert!(
        requests
            .iter()
            .all(|got| got.header("last-event-id").is_none())
    );
}

#[test]
fn listening_goes_on_after_a_passing_refusal_a_forgotten_event_or_a_restart() {
    let restart = vec![empty(404), empty(404), handshake("s-2"), empty(202)];
    for (answers, session, resumed_from) in [
        (vec![empty(409)], SESSION.1, Some("g1")),
        (vec![empty(400), ok(9)], SESSION.1, None),
        (restart, "s-2", None),
    ] {
        let (answer, stream) = Answer::live();
        let (rig, last) = (Bridged::in_session(ALLOW, answer), 3 + answers.len());
        let changed = notification("notifications/tools/list_changed", json!({}));
        answers.into_iter().for_each(|it| rig.server.answer(it));
        rig.server.answer(Answer::events([event("", &changed)]));
        stream.send(b"id: g1\nretry: 1\n\n".to_vec()).unwrap();
        drop(stream);
        assert_eq!(rig.proxy.client.get(), changed);
        let got = received(&rig.server, last);
        let sent = (got.header(SESSION.0), got.header("last-event-id"));
        assert_eq!(sent, (Some(session), resumed_from));
    }
}
