//! Several processes on one state file or one audit log, and what can befall them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use hookcell::{Agent, Step, audit};
use serde_json::{Value, json};

use super::{ALLOW, DENY, Scratch, rules};
use crate::host::fixtures::rogue;

/// Lines for `eval`.
pub fn calls(session: &str, tool: &str, args: &Value, count: u64) -> String {
    let context = |sequence| {
        Step::pre_tool_call("1", tool, args).into_context(
            &Agent::default(),
            session,
            sequence,
            usize::MAX,
        )
    };
    (0..count)
        .map(|sequence| format!("{}\n", context(sequence).unwrap().json()))
        .collect()
}

fn start(scratch: &Scratch, file: &str) -> Child {
    scratch
        .command(&["eval", file])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn allowed(answers: &str) -> usize {
    answers.matches(r#"{"proceed":true"#).count()
}

#[test]
fn eight_processes_under_a_limit_of_100_are_allowed_exactly_100_times() {
    let limit = rogue(
        "limit",
        "grant.state = true\nsettings.needs = ['state']\ntimeout_ms = 60000",
    );
    let scratch = Scratch::with_config(&format!(
        "state.url = 'sqlite:state.db'\naudit.path = 'audit.jsonl'\n{limit}"
    ));
    scratch.write(
        "in.jsonl",
        calls("s", "limit", &json!({"n": 100, "global": true}), 50),
    );
    let children: Vec<Child> = (0..8).map(|_| start(&scratch, "in.jsonl")).collect();
    let answers: String = children
        .into_iter()
        .map(|child| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap())
        .collect();
    assert_eq!(allowed(&answers), 100);
    assert_eq!(
        answers
            .matches(r#""verdict":{"decision":"deny","reason":"over"},"record""#)
            .count(),
        300
    );
    assert!(
        scratch
            .run(&["audit", "verify"])
            .out
            .starts_with("Sound: 400 lines")
    );
}

#[test]
fn labels_carry_from_one_process_to_the_next() {
    let scratch = Scratch::with_config(&format!(
        "state.url = 'sqlite:state.db'\n{}",
        rogue("rogue", "")
    ));
    scratch.write(
        "first.jsonl",
        calls("s", "many_labels", &json!({"key": "web"}), 1),
    );
    scratch.write(
        "second.jsonl",
        calls(
            "s",
            "read",
            &json!({"key": "/extensions/hookcell/source_labels/0"}),
            1,
        ),
    );
    assert_eq!(scratch.run(&["eval", "first.jsonl"]).code, 0);
    assert!(
        scratch
            .run(&["eval", "second.jsonl"])
            .out
            .contains(r#""reason":"\"web0\"""#)
    );
}

#[test]
fn writers_killed_at_random_lose_no_released_verdict_and_break_no_chain() {
    let scratch = Scratch::with_config(&format!(
        "[audit]\npath = 'audit.jsonl'\nmax_mb = 1\n{ALLOW}"
    ));
    let mut rng = fastrand::Rng::with_seed(3);
    let mut released = Vec::new();
    for round in 0..6 {
        let writers = (0..4).map(|writer| {
            let name = format!("{round}-{writer}");
            scratch.write(&name, calls(&name, "any", &json!({}), 400));
            (start(&scratch, &name), name)
        });
        for (mut child, session) in writers.collect::<Vec<_>>() {
            let mut answers = BufReader::new(child.stdout.take().unwrap());
            let mut text = String::new();
            (0..rng.u32(1..200)).for_each(|_| drop(answers.read_line(&mut text)));
            child.kill().unwrap();
            answers.read_to_string(&mut text).unwrap();
            child.wait().unwrap();
            released.push((session, allowed(&text)));
        }
    }
    let path = scratch.0.path().join("audit.jsonl");
    assert!(audit::verify(&path, false).unwrap().damage.is_none());
    assert!(path.with_extension("jsonl.1").exists());
    let logged: Vec<Value> = audit::Reader::open(&path)
        .unwrap()
        .filter_map(|line| serde_json::from_slice(&line.unwrap().bytes).ok())
        .collect();
    for (session, count) in released {
        let lines = logged
            .iter()
            .filter(|line| line["record"]["session_id"] == session)
            .count();
        assert!(
            count > 0 && (count..=count + 1).contains(&lines),
            "{session}: {count} released, {lines} logged"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_denies() {
    let scratch = Scratch::with_config(&format!("audit.path = 'audit.jsonl'\n{ALLOW}"));
    std::os::unix::fs::symlink("/dev/full", scratch.0.path().join("audit.jsonl")).unwrap();
    scratch.write("in.jsonl", calls("s", "any", &json!({}), 2));
    let run = scratch.run(&["eval", "in.jsonl"]);
    assert_eq!(
        (run.code, allowed(&run.out), run.out.lines().count()),
        (1, 0, 2)
    );
    assert!(run.err.contains("No space left on device"), "{}", run.err);
}

#[test]
fn a_disk_that_fills_in_the_middle_of_a_line_keeps_only_whole_lines_and_recovers() {
    let scratch = Scratch::with_config(&format!("audit.path = 'audit.jsonl'\n{ALLOW}"));
    scratch.write("in.jsonl", calls("s", "any", &json!({}), 40));
    assert_eq!(scratch.run(&["check"]).code, 0);
    // A limit on file size makes a write fall short, and the next one fail, as a full disk does.
    let mut limited = Command::new("sh");
    limited
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 16; exec \"$0\" eval in.jsonl",
        ])
        .arg(hookcell_tests::binary());
    let output = limited
        .current_dir(scratch.0.path())
        .env("HOOKCELL_CACHE_DIR", hookcell_tests::cache())
        .output()
        .unwrap();
    let released = allowed(&String::from_utf8(output.stdout).unwrap());
    assert!((1..40).contains(&released));
    assert_eq!(scratch.run(&["eval", "in.jsonl"]).code, 0);
    let report = audit::verify(&scratch.0.path().join("audit.jsonl"), false).unwrap();
    assert!(report.damage.is_none() && report.torn.is_empty());
    assert_eq!(report.lines as usize, released + 40);
}

#[test]
fn eval_on_a_pipe_follows_a_changed_policy() {
    let scratch = Scratch::with_config(ALLOW);
    let mut command = scratch.command(&["eval"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut answers) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let mut ask = move || {
        input
            .write_all(calls("s", "any", &json!({}), 1).as_bytes())
            .unwrap();
        allowed(&answers.next().unwrap().unwrap())
    };
    assert_eq!(ask(), 1);
    write!(
        File::create(scratch.0.path().join("hookcell.toml")).unwrap(),
        "{}",
        rules("guard", &[("true", DENY)])
    )
    .unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|note| note.unwrap().contains("reloaded")));
    assert_eq!(ask(), 0);
    drop(ask);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}
