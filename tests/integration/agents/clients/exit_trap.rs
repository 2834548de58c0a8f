//! Outputs that Claude Code would send past the hook: a failed command's, and a watched file's.

use super::*;

fn home_with_note(policy: &[&str]) -> Home {
    let home = Home::installed(CLAUDE, policy);
    home.write("project/note", format!("before {} after\n", secret()));
    home
}

#[test]
fn a_secret_is_masked_and_the_model_still_learns_the_exit_code() {
    let home = home_with_note(&[AUDITED, SECRETS]);
    let commands = [
        ("cat note; exit 3", 3),
        ("cat note absent", 1),
        ("cat note; seq 20000; exit 4", 4),
        ("cat note >&2; false", 1),
        ("set -eux; cat note; cd /; sh -c 'exit 7'", 7),
    ];
    let turn = home.turn(CLAUDE, &commands.map(|(line, _)| shell(CLAUDE, line)));
    assert_lacks(turn.sent(), &secret());
    assert_eq!(turn.results().len(), commands.len(), "{}", turn.shown);
    for (result, (_, code)) in turn.results().iter().zip(commands) {
        assert_has(result, "before [REDACTED:github] after");
        assert_has(result, &format!("Exit code {code}"));
        assert_lacks(result, "__hookcell");
    }
    let is_result = |record: &&Value| record["interception_point"] == "post_tool_call";
    assert_eq!(
        home.records().iter().filter(is_result).count(),
        commands.len()
    );
}

#[test]
fn a_file_that_a_command_showed_is_not_sent_when_it_changes() {
    for reader in ["cat note", "head -5 note", "sed -n 1,5p note"] {
        let home = home_with_note(&[SECRETS]);
        let commands = [reader, "sed -i s/after/later/ note", "true"];
        let turn = home.turn(CLAUDE, &commands.map(|line| shell(CLAUDE, line)));
        assert_has(home.read("project/note"), "later");
        assert_has(&turn.results()[0], "before [REDACTED:github] after");
        assert_lacks(turn.sent(), &secret());
        assert_lacks(turn.sent(), "Hookcell moved");
    }
}

#[test]
fn the_advice_after_grep_keeps_the_file_from_being_sent() {
    let home = home_with_note(&[SECRETS]);
    let file = home.path("project/note");
    let edit = json!({"file_path": file, "old_string": "after", "new_string": "later"});
    let calls = [
        shell(CLAUDE, "grep -n before note"),
        call("Read", json!({"file_path": file})),
        call("Edit", edit),
        shell(CLAUDE, "true"),
    ];
    let turn = home.turn(CLAUDE, &calls);
    assert_has(
        &turn.requests[1],
        "use the Read tool and then the Edit tool",
    );
    assert_has(home.read("project/note"), "later");
    assert_lacks(turn.sent(), &secret());
}

#[test]
fn an_output_that_passes_after_all_arrives_whole() {
    // The trap does not know the command, so it expects a deny.
    let when = format!("{AFTER_TOOL} && context.tool_call.args.command != 'echo one; echo two'");
    let home = Home::installed(CLAUDE, &[&rule("policy", &when, DENY)]);
    let turn = home.turn(CLAUDE, &[shell(CLAUDE, "echo one; echo two")]);
    assert_has(&turn.results()[0], r#""one\ntwo""#);
}

#[test]
fn an_output_cannot_make_the_hook_read_a_file() {
    let home = Home::with_policy(&[ALLOW]);
    home.write("private", "text");
    std::os::unix::fs::symlink("private", home.path("link.hookcell-output")).unwrap();
    for name in ["private", "link.hookcell-output"] {
        let mut result = event(CLAUDE, "PostToolUse");
        let words = format!(
            "Hookcell moved this output to {}",
            home.path(name).display()
        );
        result["tool_response"]["stdout"] = words.into();
        assert_eq!(home.hook(CLAUDE, &result), Value::Null);
        assert_eq!(home.read(name), "text");
    }
}

#[test]
fn a_failure_with_nothing_to_replace_stays_a_failure() {
    let home = home_with_note(&[SECRETS]);
    let commands = ["echo sorry; exit 3", "set -e; echo sorry; sh -c 'exit 3'"];
    let turn = home.turn(CLAUDE, &commands.map(|line| shell(CLAUDE, line)));
    assert_eq!(turn.results().len(), 2);
    for result in turn.results() {
        assert_has(&result, r#""Exit code 3\nsorry""#);
        assert_has(result, r#""is_error":true"#);
    }
}

#[test]
fn permission_rules_match_the_command_as_the_model_wrote_it() {
    let home = home_with_note(&[SECRETS]);
    home.write("project/check.sh", "cat note; touch \"$1\"; exit 3");
    let calls = ["sh check.sh allowed", "sh check.sh other"].map(|line| shell(CLAUDE, line));
    let flags = ["--allowedTools", "Bash(sh check.sh allowed)"];
    let turn = home.drive(CLAUDE, json!({"calls": calls, "flags": flags}));
    assert_has(&turn.results()[0], "before [REDACTED:github] after");
    assert!(home.path("project/allowed").exists());
    assert!(!home.path("project/other").exists());
}

#[test]
fn a_command_in_the_background_keeps_its_exit_code() {
    let home = home_with_note(&[SECRETS]);
    let line = "cat note; until [ -e go ]; do sleep 0.1; done; echo $$ >pid; exit 3";
    let wait = "touch go; until [ -s pid ] && [ ! -e /proc/$(cat pid) ]; do sleep 0.1; done";
    home.write("project/wait.sh", wait);
    let calls = [
        call("Bash", json!({"command": line, "run_in_background": true})),
        shell(CLAUDE, "sh wait.sh"),
        shell(CLAUDE, "true"),
    ];
    let turn = home.turn(CLAUDE, &calls);
    assert_lacks(turn.sent(), &secret());
    assert_has(turn.sent(), "<status>failed</status>");
}

#[test]
fn a_command_with_an_exit_trap_of_its_own_stops_the_turn() {
    let home = home_with_note(&[SECRETS]);
    let turn = home.turn(CLAUDE, &[shell(CLAUDE, "trap : EXIT; cat note; exit 3")]);
    assert_eq!(turn.requests.len(), 1);
    assert_has(turn.shown, "Hookcell stopped this turn");
}
