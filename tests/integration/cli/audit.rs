use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hookcell::{Agent, Step};
use serde_json::{Value, json};

use super::processes::calls;
use super::{ALLOW, DENY, Scratch, rules};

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
    let log = hookcell_tests::fixture("0.1.0/project/audit.jsonl");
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

#[test]
fn show_gives_the_cause_of_a_deny_that_the_contract_has_no_reason_for() {
    let policy = rules("guard", &[("point == 'agent_startup'", DENY)]);
    let scratch = Scratch::with_config(&format!("audit.path = 'audit.jsonl'\n{policy}"));
    let startup = Step::agent_startup(["wire"]).into_context(&Agent::default(), "s", 0, usize::MAX);
    let call = calls("s", "search", &json!({}), 1);
    scratch.write("in.jsonl", format!("{}\n{call}", startup.unwrap().json()));
    scratch.run(&["eval", "in.jsonl"]);
    let shown = scratch.run(&["audit", "show"]).out;
    assert!(
        shown.contains("denied at start-up (no)") && !shown.contains("adapter_unsupported"),
        "{shown}"
    );
}

/// What a service that logs to standard output prints for three emissions, its address first.
fn served_output(scratch: &Scratch) -> Vec<String> {
    let mut command = scratch.command(&["serve", "--listen", "127.0.0.1:0"]);
    let mut service = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut out = BufReader::new(service.stdout.take().unwrap()).lines();
    let mut lines = vec![out.next().unwrap().unwrap()];
    let client = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    for context in calls("s", "search", &json!({}), 3).lines() {
        let request = client.post(format!("{}/v1/emit", lines[0]));
        request
            .content_type("application/json")
            .send(context)
            .unwrap();
    }
    service.kill().and_then(|()| service.wait()).unwrap();
    lines.extend(out.map(Result::unwrap));
    lines
}

#[test]
fn the_standard_output_of_two_services_verifies_until_a_line_is_changed_or_lost() {
    let scratch = Scratch::with_config(&format!("audit.path = '/dev/stdout'\n{ALLOW}"));
    assert_eq!(scratch.run(&["check"]).code, 0);
    let (first, second) = (served_output(&scratch), served_output(&scratch));
    let mixed = Vec::from_iter(first.into_iter().zip(second).flat_map(<[String; 2]>::from));
    let verify = |change: fn(&mut Vec<String>)| {
        let mut lines = mixed.clone();
        change(&mut lines);
        scratch.write("captured", lines.join("\n"));
        scratch.run(&["audit", "verify", "captured"])
    };
    let sound = verify(|_| {});
    assert!(
        sound.code == 0 && sound.out.contains("6 lines in 2 chains"),
        "{sound:?}"
    );
    for (run, problem) in [
        (
            verify(|lines| lines[4] = "noise".into()),
            "line 7 is missing",
        ),
        (
            verify(|lines| lines[4] = lines[4].replace("allow", "deny")),
            "line 5 was changed",
        ),
        (
            verify(|lines| lines.push(r#"{"record":{}}"#.into())),
            "line 9 was changed",
        ),
    ] {
        assert!(run.code == 1 && run.out.contains(problem), "{run:?}");
    }
}

#[test]
fn a_command_that_answers_on_standard_output_refuses_to_log_there() {
    for path in ["/dev/stdout", "/dev/fd/1", "link"] {
        let scratch = Scratch::with_config(&format!("audit.path = '{path}'\n{ALLOW}"));
        std::os::unix::fs::symlink("/dev/stdout", scratch.0.path().join("link")).unwrap();
        scratch.write("in.jsonl", calls("s", "search", &json!({}), 1));
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/", "tool_use_id": "1",
            "tool_name": "search", "tool_input": {},
        });
        scratch.write("event", event.to_string());
        for args in [
            &["eval", "in.jsonl"][..],
            &["mcp", "--", "cat"],
            &["hook", "claude-code"],
        ] {
            let mut command = scratch.command(&[&["--config", "hookcell.toml"], args].concat());
            let input = std::fs::File::open(scratch.0.path().join("event")).unwrap();
            let output = command.stdin(input).output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(
                text.contains("answers on standard output") && !text.contains("\"format\""),
                "{args:?}: {text}"
            );
        }
    }
}
