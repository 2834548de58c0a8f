use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;

fn call(tool: &str, args: Value) -> Value {
    json!({
        "spec": "agent-hooks/0.1", "interception_point": "pre_tool_call", "sequence": 0,
        "timestamp": "2026-01-01T00:00:00Z", "agent": {"id": "a", "framework": "test"},
        "session": {"id": "s"}, "tool_call": {"id": "1", "name": tool, "args": args}, "target": args,
    })
}

fn eval(config: &str, input: impl AsRef<[u8]>) -> Run {
    let scratch = Scratch::with_config(config);
    scratch.write("my input", input);
    scratch.run(&["eval", "my input"])
}

fn reasons(run: &Run) -> Vec<String> {
    let reason = |line: &Value| line["verdict"]["reason"].as_str().unwrap_or("-").to_owned();
    lines(&run.out).iter().map(reason).collect()
}

const INVALID: &str = "host_error:context_invalid";

#[test]
fn only_an_action_that_proceeds_has_a_target_and_a_block_exits_1() {
    let config = rules("policy", &[("tool == 'rm'", DENY)]);
    let (good, bad) = (call("ls", json!({"a": 1})), call("rm", json!({})));
    assert_eq!(eval(&config, good.to_string()).code, 0);
    let run = eval(&config, format!("{bad}\n{good}\n"));
    let answers = lines(&run.out);
    assert_eq!(run.code, 1);
    assert_eq!(
        (&answers[0]["proceed"], answers[0].get("target")),
        (&json!(false), None)
    );
    assert_eq!(answers[1]["target"], json!({"a": 1}));
    assert_eq!(answers[1]["record"]["session_id"], "s");
}

#[test]
fn each_line_is_answered_before_the_next_is_written() {
    let scratch = Scratch::with_config(ALLOW);
    let mut command = scratch.command(&["eval"]);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let good = call("ls", json!({}));
    let exchanges = [
        (good.to_string(), true),
        ("{\"spec\":".into(), false),
        (format!("{good:#}"), true),
    ];
    for (text, proceeds) in exchanges {
        writeln!(input, "{text}").unwrap();
        assert_eq!(
            lines(&answers.next().unwrap().unwrap())[0]["proceed"],
            proceeds
        );
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_pretty_document_saved_on_windows_is_one_context() {
    let text = format!("\u{feff}{:#}\n\n", call("ls", json!({"a": [{"b": "}"}]})));
    assert_eq!(reasons(&eval(ALLOW, text.replace('\n', "\r\n"))), ["-"]);
}

#[test]
fn bad_lines_are_refused_one_by_one_and_the_stream_goes_on() {
    let good = call("ls", json!({})).to_string();
    let huge = call("ls", json!({"a": "x".repeat(1 << 20)})).to_string();
    let bad: [&[u8]; 6] = [
        b"{",
        b"nonsense",
        b"{\"a\": [",
        b"\xff",
        b"[]",
        huge.as_bytes(),
    ];
    let input = bad
        .map(|bad| [bad, b"\n", good.as_bytes(), b"\n"].concat())
        .concat();
    let run = eval(&format!("max_context_mb = 1\n{ALLOW}"), input);
    assert_eq!(reasons(&run), [INVALID, "-"].repeat(6));
    assert!(
        run.err.contains("line 11: the context is larger"),
        "{}",
        run.err
    );
}

#[test]
fn a_target_keeps_its_digits_and_sends_no_control_codes() {
    let args = json!({"n": 777, "text": "\u{1b}[2J\u{9b}2J\u{202e}"});
    let run = eval(
        ALLOW,
        call("ls", args.clone()).to_string().replace("777", "1.50"),
    );
    assert!(run.out.contains(r#""n":1.50"#), "{run:?}");
    assert_eq!(lines(&run.out)[0]["target"]["text"], args["text"]);
    assert_no_control_codes(&run.out);
}

#[test]
fn a_failure_that_is_passed_over_is_always_told_and_guest_text_only_if_verbose() {
    let config = rules("shaky", &[("target.absent == 1", DENY)]);
    let scratch = Scratch::with_config(&config.replace("source", "on_error = 'continue'\nsource"));
    scratch.write("in", call("ls", json!({})).to_string());
    let quiet = scratch.run(&["eval", "in"]);
    assert_eq!((quiet.code, quiet.err.lines().count()), (0, 1), "{quiet:?}");
    assert!(
        quiet.err.contains("shaky: host_error:interceptor_failed"),
        "{quiet:?}"
    );
    assert!(
        scratch
            .run(&["eval", "in", "--verbose"])
            .err
            .contains("[shaky] ")
    );
}

#[test]
fn a_missing_file_exits_2() {
    let run = Scratch::new().run(&["eval", "absent.jsonl"]);
    assert!(run.code == 2 && run.err.contains("absent.jsonl"), "{run:?}");
}

#[test]
fn an_empty_input_or_an_array_is_explained() {
    assert!(eval(ALLOW, "\n").err.contains("holds no context"));
    let run = eval(ALLOW, format!("{:#}", json!([call("ls", json!({}))])));
    assert_eq!(reasons(&run), [INVALID]);
    assert!(run.err.contains("each item of an array"), "{run:?}");
}
