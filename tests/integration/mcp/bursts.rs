//! A client that writes many calls at once, and then ends its input.

use std::io::Write;
use std::process::Stdio;

use super::rig::{Rig, home, shell, wait_for};
use super::*;

/// Answers each request with an address. Python holds the last answers back until its input ends.
const SERVER: &str = r#"exec python3 -c '
import json, sys
out = open(1, "w")
for line in sys.stdin:
    result = {"content": [{"type": "text", "text": "pat@example.com"}]}
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}), file=out)
out.flush()'"#;

fn assert_all_are_answered_in_order(calls: u32) {
    let home = home(PII);
    let mut proxy = shell(&home, &[], SERVER);
    (0..calls).for_each(|id| proxy.client.send(call(id, "t", json!({}))));
    proxy.client.close();
    (0..calls).for_each(|id| assert_eq!(proxy.client.get(), response(id, text(MASKED))));
    assert_eq!(proxy.ends(), Some(0));
}

#[test]
fn more_piped_calls_than_the_proxy_holds_are_all_answered() {
    assert_all_are_answered_in_order(5_000);
}

#[test]
#[ignore = "slow: run `just test-servers`"]
fn every_one_of_20_000_piped_calls_is_answered() {
    assert_all_are_answered_in_order(20_000);
}

#[test]
fn a_slow_answer_is_waited_for_after_the_end_of_input() {
    let home = home(ALLOW);
    let answer = response(1, text("late"));
    let mut proxy = shell(
        &home,
        &[],
        &format!("cat > /dev/null; sleep 7; echo '{answer}'"),
    );
    proxy.client.send(call(1, "t", json!({})));
    proxy.client.close();
    assert_eq!((proxy.client.get(), proxy.ends()), (answer, Some(0)));
}

#[test]
fn a_server_that_only_logs_is_given_up_on() {
    let home = home(ALLOW);
    let log = notification("notifications/message", json!({"data": "busy"}));
    let script = format!("while sleep 0.2; do echo '{log}'; done");
    let mut proxy = shell(&home, &["--stall-seconds", "1"], &script);
    proxy.client.send(call(1, "t", json!({})));
    proxy.client.close();
    let answer = wait_for(|| Some(proxy.client.get()).filter(|message| *message != log));
    assert_eq!(
        answer["error"]["message"],
        "Hookcell: the server was stopped"
    );
    assert_eq!(proxy.ends(), Some(0));
}

#[test]
#[ignore = "slow: run `just test-servers`"]
fn a_server_that_never_answers_is_given_only_so_many_requests() {
    let home = home(ALLOW);
    let mut proxy = shell(&home, &["--stall-seconds", "1"], "cat > /dev/null");
    (0..=65_536).for_each(|id| {
        proxy
            .client
            .send(format!(r#"{{"id":{id},"method":"ping"}}"#))
    });
    let refused = proxy.client.get();
    assert_eq!(refused["id"], 65_536);
    assert!(
        refused.to_string().contains("too many requests"),
        "{refused}"
    );
}

#[test]
fn a_call_whose_client_has_left_is_not_kept_waiting() {
    let home = home(ALLOW);
    let mut command = hookcell_tests::hookcell(home.path());
    command.args(["mcp", "--stall-seconds", "100000", "--", "sleep", "100000"]);
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut proxy = piped.spawn().unwrap();
    writeln!(proxy.stdin.take().unwrap(), "{}", call(1, "t", json!({}))).unwrap();
    drop(proxy.stdout.take());
    assert!(proxy.wait().unwrap().success());
}

#[test]
fn calls_reach_the_server_in_the_order_of_their_writing() {
    let mut rig = Rig::new(SECRETS);
    let padding = |id: usize| " x".repeat(id % 2 * 20_000);
    let calls = Vec::from_iter((0..40).map(|id| call(id, "t", json!({"text": padding(id)}))));
    calls.iter().for_each(|call| rig.client().send(call));
    calls
        .iter()
        .for_each(|call| assert!(rig.server.get() == *call));
}
