//! What clients can take up, and how the service ends.

use std::io::{Read, Write};
use std::net::TcpStream;

use hookcell_tests::{samples, under_shell};

use super::*;

fn connect(replica: &Replica) -> TcpStream {
    TcpStream::connect(replica.url.trim_start_matches("http://")).unwrap()
}

fn start_after(setup: &str, dir: &TempDir) -> Replica {
    let command = under_shell(setup, &hookcell_tests::hookcell(dir.path()));
    Replica::start_with(command, &[])
}

/// Starts to send a body of `sent` + 1 bytes, and leaves out the last.
fn send_unfinished(replica: &Replica, sent: usize) -> TcpStream {
    let mut stream = connect(replica);
    let head = "POST /v1/emit HTTP/1.1\r\nhost: localhost\r\nconnection: close";
    let (length, body) = (sent + 1, " ".repeat(sent));
    write!(stream, "{head}\r\ncontent-length: {length}\r\n\r\n{body}").unwrap();
    stream
}

/// Waits until a body of `bytes` is shed because of one that has `held` bytes so far.
fn hold_until_shed(replica: &Replica, held: usize, bytes: usize) -> (TcpStream, Reply) {
    eventually("a refusal", || {
        // If the probe overtakes it, the unfinished body is the one that is shed.
        let unfinished = send_unfinished(replica, held);
        replica.get("/metrics");
        let reply = replica.emit(&" ".repeat(bytes));
        (reply.status == 503).then_some((unfinished, reply))
    })
}

#[test]
fn a_full_replica_sheds_emissions() {
    let dir = directory(ALLOW);
    let replica = start(&dir, &["--max-concurrent", "1"]);
    let (unfinished, shed) = hold_until_shed(&replica, 1, 1);
    assert_eq!(refusal(&shed), (503, "overloaded".into()));
    assert_eq!(shed.headers["retry-after"], "1");
    assert!(replica.metric("hookcell_refusals_total{code=\"overloaded\"}") >= 1.0);
    drop(unfinished);
    eventually("room", || (replica.emit("{}").status == 200).then_some(()));
}

#[test]
fn bodies_under_way_are_bounded_in_bytes() {
    let dir = directory(ALLOW);
    let replica = start(&dir, &["--max-bodies-mb", "1"]);
    let (held, rest) = (1000, (1 << 20) - 1000);
    let (unfinished, shed) = hold_until_shed(&replica, held, rest + 1);
    assert_eq!(refusal(&shed), (503, "overloaded".into()));
    eventually("room for the rest", || {
        (replica.emit(&" ".repeat(rest)).status == 200).then_some(())
    });
    drop(unfinished);
    let args = json!({"text": "x".repeat(2 << 20)});
    let alone = eventually("room for a body that is alone", || {
        Some(replica.emit(&call("s", 0, "t", &args))).filter(|reply| reply.status == 200)
    });
    assert!(alone.json()["target"] == args);
}

#[test]
fn questions_have_a_limit_of_their_own() {
    let rules = "[[interceptor]]\nsource = 'builtin:rules'\nsettings.rule = [\
        { when = 'tool == \"pay\"', verdict = { decision = 'deny', reason = 'review', approval = {} } }]";
    let dir = directory(&format!("{QUEUE}{rules}"));
    let replica = start(&dir, &["--max-concurrent", "1", "--max-waiting", "1"]);
    let emit = |tool| replica.emit(&call("s", 0, tool, &json!({}))).json();
    for _ in 0..2 {
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| emit("pay"));
            let question = next_question(&replica);
            assert_eq!(emit("ls")["proceed"], true);
            let reason = &emit("pay")["verdict"]["reason"];
            assert_eq!(reason, "host_error:approval_resolver_failed");
            assert_eq!(answer(&replica, &question, "approve", "").status, 204);
            assert_eq!(waiting.join().unwrap()["proceed"], true);
        });
    }
    assert!(replica.log().contains("--max-waiting"));
}

#[test]
fn idle_connections_take_neither_every_descriptor_nor_every_place() {
    let dir = directory(ALLOW);
    let replica = start_after("ulimit -n 64", &dir);
    let _idle = Vec::from_iter((0..80).map(|_| connect(&replica)));
    let outcome = replica.emit(&call("s", 0, "ls", &json!({}))).json();
    assert_eq!(outcome["proceed"], true);
    let log = replica.log();
    assert!(
        log.contains("ulimit -n") && !log.contains("cannot accept"),
        "{log}"
    );
}

#[test]
fn a_connection_is_closed_at_the_idle_limit() {
    let dir = directory(ALLOW);
    let (patient, hasty) = (start(&dir, &[]), start(&dir, &["--idle-seconds", "1"]));
    let (mut kept, mut closed) = (connect(&patient), connect(&hasty));
    closed.read_to_end(&mut Vec::new()).unwrap();
    write!(kept, "GET /healthz HTTP/1.1\r\nconnection: close\r\n\r\n").unwrap();
    let mut reply = String::new();
    kept.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
}

#[test]
fn sighup_drains() {
    let dir = directory(ALLOW);
    // The test itself may run under `nohup`, which a shell cannot undo.
    let python = "exec python3 -c 'import os, signal, sys\n\
                  signal.signal(signal.SIGHUP, signal.SIG_DFL)\n\
                  os.execv(sys.argv[1], sys.argv[1:])' \"$0\" \"$@\"";
    let mut replica = start_after(python, &dir);
    replica.signal("HUP");
    assert!(replica.wait().success() && replica.log().contains("draining"));
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_sighup_is_still_ignored() {
    let dir = directory(ALLOW);
    let replica = start_after("trap '' HUP", &dir);
    replica.signal("HUP");
    let outcome = replica.emit(&call("s", 0, "ls", &json!({}))).json();
    assert!(outcome["proceed"] == true && !replica.log().contains("draining"));
}

#[test]
fn the_default_drain_leaves_time_to_end_within_30_seconds() {
    let dir = directory(ALLOW);
    let mut command = hookcell_tests::hookcell(dir.path());
    let help = String::from_utf8(command.args(["serve", "-h"]).output().unwrap().stdout).unwrap();
    let (_, flag) = help.split_once("--drain-seconds").unwrap();
    let (_, default) = flag.split_once("[default:").unwrap();
    let seconds: u32 = default.split(']').next().unwrap().trim().parse().unwrap();
    assert!(seconds + 2 < 30);
}

#[test]
fn a_replica_is_not_ready_while_its_store_or_log_cannot_be_written() {
    let services = "state.url = 'sqlite:state.db'\naudit.path = 'audit.jsonl'\n";
    let dir = directory(&format!("{services}{ALLOW}"));
    let replica = start(&dir, &[]);
    for name in ["state.db", "audit.jsonl"] {
        let (file, aside) = (dir.path().join(name), dir.path().join("aside"));
        assert_eq!(replica.get("/readyz").status, 200);
        fs::rename(&file, &aside).unwrap();
        fs::create_dir(&file).unwrap();
        let reply = replica.get("/readyz");
        assert_eq!(refusal(&reply), (503, "store_unavailable".into()));
        assert!(replica.log().contains(name));
        fs::remove_dir(&file).unwrap();
        fs::rename(&aside, &file).unwrap();
    }
    assert_eq!(replica.get("/readyz").status, 200);
}

fn assert_passes_with_its_secret_masked(mut result: Value) {
    let dir = directory("[[interceptor]]\nsource = 'builtin:secrets'");
    let step = hookcell::Step::post_tool_call("1", "t", json!({}), &result, false);
    let context = step.into_context(&Default::default(), "s", 0, usize::MAX);
    let outcome = start(&dir, &[]).emit(context.unwrap().json().text()).json();
    result["content"][1]["text"] = "Signed in with [REDACTED:github]".into();
    assert!(
        outcome["target"] == result,
        "{}",
        outcome["verdict"]["reason"]
    );
}

#[test]
fn a_screenshot_of_9_mib_passes() {
    assert_passes_with_its_secret_masked(samples::screenshot(9 << 20));
}

#[test]
#[ignore = "slow: run `just test-servers`"]
fn a_result_of_32_mib_passes() {
    assert_passes_with_its_secret_masked(samples::screenshot(32 << 20));
}
