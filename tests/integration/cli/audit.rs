use serde_json::{Value, json};

use super::processes::calls;
use super::{DENY, Scratch, rules};

fn logged() -> Scratch {
    let scratch = Scratch::with_config(&format!(
        "audit.path = 'audit.jsonl'\n{}",
        rules("guard", &[("tool == 'wire'", DENY)])
    ));
    let steps = [("a", "search"), ("a", "wire"), ("b\u{1b}[2J", "wire")];
    scratch.write(
        "in.jsonl",
        steps
            .map(|(session, tool)| calls(session, tool, &json!({}), 1))
            .concat(),
    );
    assert_eq!(scratch.run(&["eval", "in.jsonl"]).code, 1);
    scratch
}

#[test]
fn verify_exits_1_and_names_the_line_once_the_log_is_damaged() {
    let scratch = logged();
    let sound = scratch.run(&["audit", "verify"]);
    assert!(
        sound.code == 0 && sound.out.starts_with("Sound: 3 lines, up to sha256:"),
        "{}",
        sound.out
    );
    scratch.write(
        "audit.jsonl",
        scratch
            .read("audit.jsonl")
            .replacen("\"deny\"", "\"allow\"", 1),
    );
    let damaged = scratch.run(&["audit", "verify", "audit.jsonl"]);
    assert!(
        damaged.code == 1 && damaged.out.contains("audit.jsonl: line 2 was changed"),
        "{}",
        damaged.out
    );
    assert_eq!(scratch.run(&["audit", "verify", "absent.jsonl"]).code, 2);
}

#[test]
fn show_filters_by_session_decision_interceptor_and_time() {
    let scratch = logged();
    for (filter, indexes) in [
        ("", vec![0, 1, 2]),
        ("--session a", vec![0, 1]),
        ("--decision deny --session a", vec![1]),
        ("--interceptor guard", vec![1, 2]),
        ("--interceptor other", vec![]),
        ("--since 1d --until 2999-01-01", vec![0, 1, 2]),
        ("--until 1h", vec![]),
        ("--since 2999-01-01T00:00:00+01:00", vec![]),
    ] {
        let args: Vec<&str> = ["audit", "show", "audit.jsonl", "--json"]
            .into_iter()
            .chain(filter.split_whitespace())
            .collect();
        let run = scratch.run(&args);
        let index = |line| {
            serde_json::from_str::<Value>(line).unwrap()["index"]
                .as_u64()
                .unwrap()
        };
        assert_eq!(
            (run.code, run.out.lines().map(index).collect()),
            (0, indexes),
            "{filter}"
        );
    }
    let text = scratch.run(&["audit", "show", "--decision", "deny"]).out;
    assert!(
        text.contains("no by guard") && !text.contains('\x1b'),
        "{text}"
    );
}

#[test]
fn a_log_in_another_encoding_is_not_called_sound() {
    let log = hookcell_tests::root().join("tests/fixtures/0.1.0/stored/audit.jsonl");
    let (scratch, text) = (Scratch::new(), std::fs::read_to_string(log).unwrap());
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        scratch.write("log", Vec::from_iter(text.encode_utf16().flat_map(unit)));
        let run = scratch.run(&["audit", "verify", "log"]);
        assert!(
            run.code == 1 && run.out.contains("no audit log in UTF-8"),
            "{run:?}"
        );
    }
}
