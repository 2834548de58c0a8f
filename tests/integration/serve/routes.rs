use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use hookcell_tests::service::load;

use super::*;
use crate::host::fixtures::rogue;

#[test]
fn an_emission_is_answered_as_eval_answers_it() {
    let dir = directory("[[interceptor]]\nsource = 'builtin:pii'");
    let replica = start(&dir, &[]);
    let step = hookcell::Step::output("Write to pat@example.com");
    let context = step
        .into_context(&Default::default(), "s", 0, usize::MAX)
        .unwrap();
    let pretty = format!("\u{feff}{}\r\n", context.json().view().pretty());
    for (text, proceeds) in [(&*pretty, true), ("{\"not\": \"a context\"}", false)] {
        fs::write(dir.path().join("context"), text).unwrap();
        let eval = hookcell_tests::hookcell(dir.path())
            .args(["eval", "context"])
            .output()
            .unwrap();
        let reply = replica.emit(text);
        assert_eq!(
            (reply.status, &reply.json()["proceed"]),
            (200, &json!(proceeds))
        );
        assert_eq!(reply.text.as_bytes(), eval.stdout);
        assert!(!reply.text.contains("pat@"));
    }
}

#[test]
fn an_oversized_body_is_denied_unread() {
    let dir = directory(&format!("max_context_mb = 1\n{ALLOW}"));
    let replica = start(&dir, &[]);
    assert_eq!(replica.emit(&"x".repeat(20 << 20)).status, 413);
    let chunk = format!("100001\r\n{}", "x".repeat(0x10_0001));
    for (header, sent) in [
        ("content-length: 9000000000", ""),
        ("transfer-encoding: chunked", &*chunk),
    ] {
        let mut stream = TcpStream::connect(replica.url.trim_start_matches("http://")).unwrap();
        let head =
            format!("POST /v1/emit HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{header}");
        write!(stream, "{head}\r\n\r\n{sent}").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(
            reply.starts_with("HTTP/1.1 413") && reply.contains("host_error:context_invalid"),
            "{reply}"
        );
    }
}

#[test]
fn a_slip_in_an_answer_leaves_the_question_waiting() {
    let dir = directory(&format!("{QUEUE}{}", asks("guard")));
    let replica = start(&dir, &["--max-waiting", "1"]);
    let context = call("s", 0, "pay", &json!({"amount": 900}));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| replica.emit(&context).json());
        let question = next_question(&replica);
        assert_eq!(
            question["request"]["context"]["target"],
            json!({"amount": 900})
        );
        for slip in [
            r#"{"valeu": 100}"#,
            r#"{"pick": 0}"#,
            "[]",
            r#"{"path": "$target.x.y", "value": 1}"#,
        ] {
            assert_eq!(
                answer(&replica, &question, "approve", slip).status,
                422,
                "{slip}"
            );
        }
        let smaller = r#"{"value": 100, "path": "$target.amount"}"#;
        assert_eq!(answer(&replica, &question, "approve", smaller).status, 204);
        assert_eq!(waiting.join().unwrap()["target"], json!({"amount": 100}));
        assert_eq!(
            refusal(&answer(&replica, &question, "reject", "")),
            (404, "not_waiting".into())
        );
    });
}

#[test]
fn sigterm_lets_emissions_under_way_finish() {
    let dir = directory(&format!(
        "state.url = 'sqlite:state.db'\n{QUEUE}{}",
        asks("guard")
    ));
    let (mut leaving, staying) = (start(&dir, &["--drain-seconds", "120"]), start(&dir, &[]));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| leaving.emit(&call("s", 0, "pay", &json!({}))).json());
        let question = next_question(&staying);
        leaving.terminate();
        eventually("the drain", || {
            leaving.log().contains("draining").then_some(())
        });
        assert_eq!(
            answer(&staying, &question, "reject", r#"{"message": "Not today"}"#).status,
            204
        );
        assert_eq!(waiting.join().unwrap()["verdict"]["message"], "Not today");
    });
    assert!(leaving.wait().success());
}

#[test]
fn an_emission_that_outlasts_the_drain_is_refused_and_withdrawn() {
    let dir = directory(&format!(
        "state.url = 'sqlite:state.db'\n{QUEUE}{}",
        asks("guard")
    ));
    let (mut leaving, staying) = (start(&dir, &["--drain-seconds", "0"]), start(&dir, &[]));
    let question = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| leaving.emit(&call("s", 0, "pay", &json!({}))));
        let question = next_question(&staying);
        leaving.terminate();
        assert_eq!(
            refusal(&waiting.join().unwrap()),
            (503, "shutting_down".into())
        );
        question
    });
    assert!(leaving.wait().success());
    assert_eq!(answer(&staying, &question, "approve", "").status, 404);
}

#[test]
fn metrics_and_logs_hold_nothing_from_a_request() {
    let dir = directory(&rogue("a \"quoted\" name", ""));
    let replica = start(&dir, &["--verbose"]);
    for tool in ["error", "payload", "escalate"] {
        replica.emit(&call("payload", 0, tool, &json!({"payload": "payload"})));
    }
    replica.emit("payload");
    replica.get("/payload");
    let name = r#"interceptor="a \"quoted\" name""#;
    let expected = [
        (format!("verdicts_total{{{name},decision=\"deny\"}}"), 2.0),
        (
            format!("failures_total{{{name},reason=\"host_error:interceptor_failed\"}}"),
            1.0,
        ),
        (format!("interceptor_seconds_count{{{name}}}"), 3.0),
        (
            "emissions_total{point=\"pre_tool_call\",decision=\"allow\"}".into(),
            1.0,
        ),
        (
            "host_errors_total{reason=\"host_error:context_invalid\"}".into(),
            1.0,
        ),
    ];
    let shown = replica.get("/metrics").text + &replica.log();
    for (series, value) in expected {
        assert_eq!(
            replica.metric(&format!("hookcell_{series}")),
            value,
            "{series}\n{shown}"
        );
    }
    assert_eq!(shown.matches("emit: judged").count(), 4, "{shown}");
    assert!(!shown.contains("payload"), "{shown}");
}

#[test]
fn under_load_with_reloads_each_request_is_answered_rightly_and_logged_once() {
    let figures = load::run("memory:", 4, Duration::ZERO);
    assert!(figures.reloads == 3 && !figures.times.is_empty());
}
