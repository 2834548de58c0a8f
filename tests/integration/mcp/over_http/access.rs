//! What a listening proxy has in common with the service.

use super::super::rig::set_policy;
use super::*;

const TOKEN: &str = "0123456789abcdef";

#[test]
fn only_the_tokens_holder_gets_in_and_no_web_page() {
    let guarded = Listening::start(ALLOW, &[], &[("HOOKCELL_TOKEN", TOKEN)]);
    let open = Listening::new(ALLOW);
    let bearer = format!("Bearer {TOKEN}");
    let bearer = ("authorization", bearer.as_str());
    for (rig, headers, status) in [
        (&guarded, &[][..], 401),
        (
            &guarded,
            &[("authorization", "Bearer 0123456789abcdeX")],
            401,
        ),
        (&guarded, &[bearer, ("origin", "http://page.example")], 403),
        (&open, &[("origin", "null")], 403),
        (&open, &[("host", "page.example")], 403),
    ] {
        assert_eq!(rig.post(headers, call(1, "t", json!({}))).status, status);
        assert_eq!(
            rig.proxy.send("GET", "/metrics", headers, "").status,
            status
        );
        assert!(rig.server.requests().is_empty());
    }
    for header in [bearer, ("x-hookcell-token", TOKEN)] {
        assert_eq!(
            guarded
                .exchange(&[header], call(1, "t", json!({})), ok(1))
                .status,
            200
        );
        assert!(!format!("{:?}", guarded.server.last()).contains(TOKEN));
    }
    assert_eq!(guarded.proxy.get("/healthz").status, 200);
    assert_eq!(guarded.proxy.get("/readyz").status, 200);
}

#[test]
fn a_changed_policy_applies_and_is_counted() {
    let rig = Listening::new(ALLOW);
    rig.exchange(&[], call(1, "t", json!({})), ok(1));
    set_policy(&rig.home, &rule("pre_tool_call", "true", DENY));
    let reloads = || rig.proxy.metric(r#"hookcell_reloads_total{result="ok"}"#);
    eventually("a reload", || (reloads() >= 1.0).then_some(()));
    tool_error(&rig.post(&[], call(2, "t", json!({}))).json()["result"]);
    let denies = r#"hookcell_emissions_total{point="pre_tool_call",decision="deny"}"#;
    assert_eq!(rig.proxy.metric(denies), 1.0);
}

#[test]
fn a_denied_startup_keeps_everything_from_the_server() {
    let rig = Listening::new(&rule("agent_startup", "true", DENY));
    let reply = rig.post(&[], request(1, "initialize", json!({})));
    assert!(
        reply.status == 403 && reply.text.contains("Not today."),
        "{reply:?}"
    );
    assert!(rig.server.requests().is_empty());
}

#[test]
fn a_call_takes_a_place_and_is_drained_and_a_listener_does_neither() {
    let flags = ["--max-concurrent", "1", "--drain-seconds", "600"];
    let mut rig = Listening::start(ALLOW, &flags, &[]);
    let open = |method, body: &str| {
        let (answer, stream) = Answer::live();
        rig.server.answer(answer);
        let mut reply = rig.open(method, &[SESSION], body);
        read_until(&mut reply, "200 OK");
        (reply, stream)
    };
    let (listener, _events) = open("GET", "");
    let (mut caller, results) = open("POST", &call(1, "t", json!({})).to_string());
    assert_eq!(rig.post(&[], call(2, "t", json!({}))).status, 503);
    assert_eq!(
        rig.proxy
            .metric(r#"hookcell_refusals_total{code="overloaded"}"#),
        1.0
    );

    rig.proxy.terminate();
    listener.lines().for_each(drop);
    results
        .send(event("", response(1, text("finished"))).into())
        .unwrap();
    drop(results);
    read_until(&mut caller, "finished");
    assert!(rig.proxy.wait().success());
}
