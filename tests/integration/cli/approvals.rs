use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::Scratch;
use super::processes::calls;
use crate::host::approvals::{asks, rewrites};

fn conflict(head: &str) -> Scratch {
    let stack = rewrites("one", "$target.n", "1") + &rewrites("two", "$target.n", "2");
    let composition =
        "[composition]\nprofile = 'parallel/strictest'\non_transform_conflict = 'approval'";
    let scratch = Scratch::with_config(&format!("{head}\n{composition}\n{stack}"));
    scratch.write("in.jsonl", calls("s", "pay", &json!({"n": 9}), 1));
    scratch
}

#[test]
fn the_queue_is_worked_from_another_process() {
    let scratch = conflict("state.url = 'sqlite:state.db'\napproval.resolver = 'queue'");
    for (answer, target) in [
        ("approve --pick 1", json!({"n": 2})),
        ("approve --path $target.n --value 5", json!({"n": 5})),
        ("approve", json!({"n": 9})),
        ("reject --message later", Value::Null),
    ] {
        let mut asker = scratch
            .command(&["eval", "in.jsonl"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let pending: Value = loop {
            if let Ok(pending) =
                serde_json::from_str(&scratch.run(&["approvals", "list", "--json"]).out)
            {
                break pending;
            }
            assert!(
                asker.try_wait().unwrap().is_none(),
                "it ended without asking"
            );
            std::thread::sleep(Duration::from_millis(20));
        };
        let id = pending["id"].as_str().unwrap();
        let listed = scratch.run(&["approvals", "list"]).out;
        assert!(
            listed.starts_with(id) && listed.contains("[1] two"),
            "{listed}"
        );
        let args: Vec<&str> = ["approvals"]
            .into_iter()
            .chain(answer.split(' '))
            .chain([id])
            .collect();
        assert_eq!((scratch.run(&args).code, scratch.run(&args).code), (0, 2));
        let outcome: Value =
            serde_json::from_slice(&asker.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(outcome["target"], target, "{answer}");
    }
}

#[test]
fn a_queue_in_memory_gets_the_cure() {
    let run = Scratch::with_config(&format!("approval.resolver = 'queue'\n{}", asks("guard")))
        .run(&["approvals", "list"]);
    assert!(
        run.code == 2 && run.err.contains("state.url"),
        "{}",
        run.err
    );
}

/// Runs `eval` on a terminal of its own, types each answer at the next prompt, and returns the screen.
fn on_a_terminal(scratch: &Scratch, typed_early: &str, answers: &[&str]) -> String {
    let mut command = Command::new("python3");
    command.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]);
    command
        .arg(hookcell_tests::binary())
        .args(["eval", "in.jsonl"])
        .current_dir(scratch.0.path());
    command.env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keyboard, mut display) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    keyboard.write_all(typed_early.as_bytes()).unwrap();
    let (mut screen, mut answers, mut chunk) = (String::new(), answers.iter(), [0; 4096]);
    while let Ok(count @ 1..) = display.read(&mut chunk) {
        screen += &String::from_utf8_lossy(&chunk[..count]);
        if (screen.ends_with("for no: ") || screen.ends_with("one line: "))
            && let Some(answer) = answers.next()
        {
            writeln!(keyboard, "{answer}").unwrap();
        }
    }
    child.wait().unwrap();
    screen
}

#[test]
fn the_terminal_shows_the_proposals_and_takes_each_kind_of_answer() {
    let scratch = conflict("approval.resolver = 'terminal'");
    for (answers, result) in [
        (&["Y"][..], r#""target":{"n":9}"#),
        (&["maybe", "7", "1"], r#""target":{"n":2}"#),
        (&["e", "[]", "e", r#"{"n": 3}"#], r#""target":{"n":3}"#),
        (&[""], r#""reason":"approver_rejected""#),
    ] {
        let screen = on_a_terminal(&scratch, "", answers);
        assert!(
            screen.contains("[0] one") && screen.contains(result),
            "{answers:?}: {screen}"
        );
    }
}

#[test]
fn a_yes_typed_before_the_question_is_no_answer() {
    let screen = on_a_terminal(
        &conflict("[approval]\nresolver = 'terminal'\ntimeout_ms = 300"),
        "y\n",
        &[],
    );
    assert!(
        screen.contains("No answer") && screen.contains(r#""proceed":false"#),
        "{screen}"
    );
}
