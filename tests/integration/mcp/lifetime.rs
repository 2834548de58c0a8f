//! How the proxy and its server start and end.

use std::process::Command;

use super::rig::{Proxy, Rig, home, shell};
use super::*;

/// A server whose child outlives it, and which both ignore SIGTERM and the end of their input.
const STUBBORN: &str = "trap '' TERM; sleep 600 & echo started >&2; exec sleep 600";

#[test]
fn a_crash_fails_the_open_calls_and_keeps_the_answers() {
    let mut rig = Rig::new(PII);
    rig.ask(call(1, "t", json!({})));
    rig.ask(call(2, "t", json!({})));
    rig.server.send(response(1, text(ADDRESS)));
    rig.hang_up();
    let mut responses = [(); 2].map(|()| rig.client().get());
    responses.sort_by_key(|response| response["id"].as_u64());
    assert_eq!(responses[0], response(1, text(MASKED)));
    assert_eq!(
        responses[1]["error"]["message"],
        "Hookcell: the server ended with exit status: 3"
    );
    assert_eq!((rig.client().line(), rig.proxy.ends()), (None, Some(3)));
}

#[test]
fn a_call_sent_before_the_end_of_input_is_answered_and_the_session_is_recorded() {
    let mut rig = Rig::new(&format!("audit.path = '~/audit.jsonl'\n{PII}"));
    rig.client().send(call(1, "t", json!({"to": ADDRESS})));
    rig.client().close();
    assert_eq!(
        (rig.server.get()["id"].as_u64(), rig.server.line()),
        (Some(1), None)
    );
    rig.server.send(response(1, text(ADDRESS)));
    rig.hang_up();
    assert_eq!(rig.client().get(), response(1, text(MASKED)));
    assert_eq!(rig.proxy.ends(), Some(0));

    let log = std::fs::read_to_string(rig.home.path().join("audit.jsonl")).unwrap();
    let points = [
        "agent_startup",
        "pre_tool_call",
        "post_tool_call",
        "agent_shutdown",
    ];
    assert_eq!(log.lines().count(), points.len());
    assert!(
        log.lines()
            .zip(points)
            .all(|(line, point)| line.contains(point)),
        "{log}"
    );
    assert!(!log.contains(ADDRESS));
}

#[test]
fn no_process_outlives_a_signal() {
    let home = home(ALLOW);
    for (signal, code) in [
        ("TERM", Some(143)),
        ("INT", Some(130)),
        ("HUP", Some(129)),
        ("KILL", None),
    ] {
        let mut proxy = shell(&home, &[], STUBBORN);
        proxy.says("started");
        let kill = format!("kill -s {signal} {}", proxy.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(proxy.ends(), code, "{signal}");
    }
}

#[test]
fn no_process_outlives_the_end_of_input() {
    let home = home(ALLOW);
    let mut proxy = shell(&home, &[], STUBBORN);
    proxy.says("started");
    proxy.client.close();
    assert_eq!(proxy.ends(), Some(0));
}

#[test]
fn no_process_outlives_the_server() {
    let home = home(ALLOW);
    assert_eq!(
        shell(&home, &[], "trap '' TERM; sleep 600 & exit 7").ends(),
        Some(7)
    );
    assert_eq!(shell(&home, &[], "exec sleep 600 >&-").ends(), Some(1));
}

#[test]
fn without_a_policy_that_lets_it_the_server_does_not_start() {
    for (policy, cause) in [
        ("mode = 'lax'".to_owned(), "mode"),
        (rule("agent_startup", "true", DENY), "Not today."),
    ] {
        let home = home(&policy);
        let mut proxy = shell(&home, &[], "echo > started");
        proxy.says(cause);
        assert_eq!((proxy.ends(), proxy.client.line()), (Some(2), None));
        assert!(!home.path().join("started").exists());
    }
}

#[test]
fn a_missing_server_is_named() {
    let home = home(ALLOW);
    let mut proxy =
        Proxy::start(hookcell_tests::hookcell(home.path()).args(["mcp", "--", "./absent"]));
    proxy.says("cannot run ./absent");
    assert_eq!(proxy.ends(), Some(2));
}
