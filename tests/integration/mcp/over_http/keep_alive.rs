//! A client that waits while a person decides.

use std::io::Read;

use super::*;

const STREAMS: (&str, &str) = ("accept", "application/json, text/event-stream");
const ASK: &str = "{ decision = 'deny', reason = 'r', approval = {} }";

impl Listening {
    /// One that asks a person at `point`, and sends a keep-alive each second.
    fn asking(point: &str) -> Self {
        let queue = "[approval]\nresolver = 'queue'\ntimeout_ms = 600000\n";
        let policy = format!("{queue}{}", rule(point, "true", ASK));
        Self::start(&policy, &["--keep-alive-seconds", "1"], &[])
    }

    fn approvals(&self, args: &[&str]) -> Vec<u8> {
        let mut command = hookcell_tests::hookcell(self.home.path());
        command.arg("approvals").args(args).output().unwrap().stdout
    }

    /// The id of the question that waits, if one does.
    fn question(&self) -> Option<String> {
        let listed: Value = serde_json::from_slice(&self.approvals(&["list", "--json"])).ok()?;
        Some(listed["id"].as_str()?.to_owned())
    }

    fn decide(&self, answer: &str) {
        self.approvals(&[answer, &eventually("a question", || self.question())]);
    }

    /// The message that a call gets if the person gives `answer` after a keep-alive.
    fn call_and_decide(&self, answer: &str) -> Value {
        let mut reply = self.open("POST", &[STREAMS], call(1, "pay", json!({})));
        read_until(&mut reply, "content-type: text/event-stream");
        read_until(&mut reply, ": keep-alive");
        self.decide(answer);
        serde_json::from_str(&read_until(&mut reply, "data: ")["data: ".len()..]).unwrap()
    }
}

#[test]
fn a_call_or_a_result_that_waits_for_approval_is_kept_alive_and_then_answered() {
    let result = response(1, text("ok"));
    for point in ["pre_tool_call", "post_tool_call"] {
        let rig = Listening::asking(point);
        for answer in [ok(1), Answer::events([event("", &result)])] {
            rig.server.answer(answer);
            assert_eq!(rig.call_and_decide("approve"), result);
        }
    }
}

#[test]
fn a_deny_or_a_failure_after_a_keep_alive_answers_the_request() {
    let rig = Listening::asking("pre_tool_call");
    assert_eq!(rig.call_and_decide("reject")["result"]["isError"], true);
    assert!(rig.server.requests().is_empty());
    let old = json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32022, "message": "Old"}});
    for (answer, cause) in [
        (Answer::json(old).status(400), "-32022"),
        (empty(404), "answered 404"),
        (empty(401), "refused the proxy"),
    ] {
        rig.server.answer(answer);
        let got = rig.call_and_decide("approve");
        assert!(
            got["id"] == 1 && got["error"].to_string().contains(cause),
            "{got}"
        );
    }
}

#[test]
fn hanging_up_after_a_keep_alive_withdraws_the_question() {
    let rig = Listening::asking("pre_tool_call");
    let mut reply = rig.open("POST", &[STREAMS], call(1, "pay", json!({})));
    eventually("a question", || rig.question());
    read_until(&mut reply, ": keep-alive");
    drop(reply);
    eventually("an empty queue", || rig.question().is_none().then_some(()));
    assert!(rig.server.requests().is_empty());
}

#[test]
fn a_handshake_and_a_client_that_takes_no_stream_wait_for_the_whole_reply() {
    let greeting = response(1, json!({"instructions": "Hello."}));
    for (accept, asked) in [
        (STREAMS, request(1, "initialize", json!({}))),
        (("accept", "application/json"), call(1, "t", json!({}))),
    ] {
        let rig = Listening::asking("post_tool_call");
        rig.server
            .answer(Answer::json(&greeting).header(SESSION.0, SESSION.1));
        let (mut reply, mut whole) = (rig.open("POST", &[accept], asked), String::new());
        let question = eventually("a question", || rig.question());
        // A later call's keep-alive shows that one would have been due.
        rig.server.answer(ok(2));
        let mut later = rig.open("POST", &[STREAMS], call(2, "t", json!({})));
        read_until(&mut later, ": keep-alive");
        rig.approvals(&["approve", &question]);
        reply.read_to_string(&mut whole).unwrap();
        assert!(whole.contains("mcp-session-id: s-1"), "{whole}");
        assert!(whole.ends_with(&greeting.to_string()), "{whole}");
    }
}
