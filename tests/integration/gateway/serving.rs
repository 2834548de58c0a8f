//! Access, limits, keep-alives, hanging up, reloading and draining.

use std::sync::mpsc::SyncSender;

use hookcell::{ApprovalChoice, ApprovalQueue, Config};
use hookcell_tests::gateway::{Answer, Rig};
use hookcell_tests::service::eventually;

use super::wire::{ALLOW, CHAT, CHAT_END, Wire, chat_delta, rule, streamed, talk};

/// A stream whose head has reached the client, and the upstream's end of it.
fn open_stream(rig: &Rig) -> (Wire, SyncSender<Vec<u8>>) {
    let (answer, upstream) = Answer::live();
    rig.upstream.answer(answer);
    let mut client = Wire::post(&rig.gateway, CHAT, &streamed(talk(&["Hi"])));
    client.until("200 OK");
    (client, upstream)
}

#[test]
fn our_token_has_its_own_header_and_browsers_are_refused() {
    let token = "gateway-0123456789";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, token).unwrap();
    let rig = Rig::with_flags(ALLOW, &["--token-file", file.path().to_str().unwrap()]);
    let get = |path, headers: &[(&str, &str)]| rig.gateway.send("GET", path, headers, "").status;
    let ours = ("x-hookcell-token", token);
    for path in ["/v1/models", "/metrics"] {
        assert_eq!(get(path, &[]), 401);
        assert_eq!(
            get(path, &[("x-hookcell-token", "gateway-9876543210")]),
            401
        );
        assert_eq!(
            get(path, &[("authorization", &format!("Bearer {token}"))]),
            401
        );
        assert_eq!(get(path, &[ours, ("origin", "http://localhost:3000")]), 403);
        assert_eq!(get(path, &[ours]), 200);
    }
    assert_eq!([get("/healthz", &[]), get("/readyz", &[])], [200; 2]);
    assert_eq!(rig.upstream.requests().len(), 1);
    assert_eq!(rig.upstream.last().header("x-hookcell-token"), None);
}

#[test]
fn with_no_token_only_loopback_is_served() {
    let rig = Rig::start(ALLOW);
    let rebound = rig
        .gateway
        .send("GET", "/v1/models", &[("host", "page.invalid")], "");
    assert_eq!(rebound.status, 403);
    let mut command = hookcell_tests::hookcell(rig.dir.path());
    command.args([
        "gateway",
        "--listen",
        "0.0.0.0:0",
        "--openai",
        &rig.upstream.url,
    ]);
    let output = command.env_remove("HOOKCELL_TOKEN").output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("needs a token"),
        "{output:?}"
    );
}

#[test]
fn a_stream_holds_its_place_until_the_client_hangs_up_which_cancels_the_call() {
    let rig = Rig::with_flags(ALLOW, &["--max-concurrent", "1"]);
    let (client, upstream) = open_stream(&rig);
    let shed = rig.post(CHAT, talk(&["Hi"]));
    assert_eq!(
        (shed.status, shed.headers["retry-after"].as_bytes()),
        (503, &b"1"[..])
    );
    drop(client);
    eventually("room", || {
        (rig.post(CHAT, talk(&["Hi"])).status == 200).then_some(())
    });
    eventually("the upstream's connection to close", || {
        upstream.send(chat_delta("a ")).err()
    });
}

#[test]
fn a_stream_is_kept_alive_while_a_person_is_asked_and_ends_as_they_answer() {
    let asks = rule(
        "input",
        "{ decision = 'deny', reason = 'review', approval = {} }",
    );
    let services =
        "state.url = 'sqlite:state.db'\napproval = { resolver = 'queue', timeout_ms = 120000 }\n";
    let rig = Rig::with_flags(&format!("{services}{asks}"), &["--keep-alive-seconds", "1"]);
    let config = Config::from_file(rig.dir.path().join("hookcell.toml")).unwrap();
    let (queue, runtime) = (
        ApprovalQueue::open(&config).unwrap(),
        hookcell::executor::single_threaded().unwrap(),
    );
    let ask = |path, sign_of_life, choice| {
        let mut client = Wire::post(&rig.gateway, path, &streamed(talk(&["Hi"])));
        client.until(sign_of_life);
        let question = eventually("a question", || {
            runtime.block_on(queue.list()).unwrap().pop()
        });
        runtime
            .block_on(queue.answer(&question.id, choice))
            .unwrap();
        client.all()
    };
    let rejected = ask("/v1/messages", "event: ping", ApprovalChoice::Reject(None));
    assert!(
        rejected.contains("event: error") && rig.upstream.requests().is_empty(),
        "{rejected}"
    );
    rig.upstream
        .answer(Answer::events([chat_delta("Hello"), CHAT_END.into()]));
    let approved = ask(CHAT, ": keep-alive", ApprovalChoice::Approve);
    assert!(
        approved.contains("Hello") && approved.contains("[DONE]"),
        "{approved}"
    );
    rig.upstream
        .answer(Answer::json(r#"{"error": {"message": "Slow down"}}"#).status(429));
    let failed = ask(CHAT, ": keep-alive", ApprovalChoice::Approve);
    assert!(
        failed.contains("data: {\"error\"") && failed.contains("Slow down"),
        "{failed}"
    );
}

#[test]
fn draining_lets_a_stream_finish_and_ends_one_that_is_overdue_with_an_error() {
    for (limit, end) in [("120", "[DONE]"), ("0", "shutting_down")] {
        let mut rig = Rig::with_flags(ALLOW, &["--drain-seconds", limit]);
        let (client, upstream) = open_stream(&rig);
        rig.gateway.terminate();
        eventually("the drain", || {
            rig.gateway.log().contains("draining").then_some(())
        });
        if end == "[DONE]" {
            upstream.send(CHAT_END.into()).unwrap();
            drop(upstream);
        }
        let response = client.all();
        assert!(response.contains(end), "{response}");
        assert!(rig.gateway.wait().success());
    }
}

#[test]
fn a_changed_policy_takes_effect() {
    let rig = Rig::start(ALLOW);
    assert_eq!(rig.post_with(CHAT, &[], talk(&["Hi"])).status, 200);
    let closed = rule("pre_model_call", "{ decision = 'deny', reason = 'closed' }");
    std::fs::write(rig.dir.path().join("hookcell.toml"), closed).unwrap();
    eventually("the reload", || {
        (rig.post_with(CHAT, &[], talk(&["Hi"])).status == 400).then_some(())
    });
}

#[test]
fn five_hundred_streams_are_open_at_once_and_all_finish() {
    // The mock and the clients need three descriptors for each stream.
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let current = Some(limit.current.unwrap_or(u64::MAX).max(4096));
    let wanted = rustix::process::Rlimit { current, ..limit };
    rustix::process::setrlimit(rustix::process::Resource::Nofile, wanted).unwrap();

    let rig = Rig::start(ALLOW);
    let streams = Vec::from_iter((0..500).map(|_| open_stream(&rig)));
    for (client, upstream) in streams {
        upstream
            .send([chat_delta("Hello"), CHAT_END.into()].concat())
            .unwrap();
        drop(upstream);
        assert!(client.all().contains("[DONE]"));
    }
}
