//! The audit log of a policy that names none, and what a hook adds to each line.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn with(mut event: Value, key: &str, value: impl Into<Value>) -> Value {
    event[key] = value.into();
    event
}

/// Pads the newest file with blank lines, which readers pass over, so that the next line rotates it.
fn fill_and_write(home: &Home, log: &str, mebibytes: usize) {
    let text = home.read(log);
    let (earlier, last) = text.split_at(text.trim_end().rfind('\n').map_or(0, |end| end + 1));
    let padding = format!("{}\n", " ".repeat((1 << 20) - 1)).repeat(mebibytes);
    home.write(log, [earlier, &padding, last].concat());
    for _ in 0..2 {
        assert_eq!(home.hook(CODEX, &event(CODEX, "PreToolUse")), Value::Null);
    }
}

fn rotated(home: &Home, log: &str) -> Vec<u32> {
    Vec::from_iter((1..20).filter(|number| home.path(format!("{log}.{number}")).exists()))
}

fn home_after_two_calls(policy: &[&str]) -> Home {
    let home = Home::with_policy(policy);
    for _ in 0..2 {
        home.hook(CODEX, &event(CODEX, "PreToolUse"));
    }
    home
}

#[test]
fn a_line_names_the_call_holds_no_payload_and_is_private() {
    for (agent, home) in [
        (CLAUDE, Home::new()),
        (CODEX, Home::with_policy(&[SECRETS])),
    ] {
        let call = shell_event(agent, "cat PAYLOAD.txt");
        home.hook(agent, &call);
        let line = home.logged().pop().unwrap();
        let expected = json!({"format": 1, "agent": agent, "project": "/home/user/project", "tool": "Bash",
            "call_id": call["tool_use_id"], "transcript": call["transcript_path"], "action": "passed"});
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&line[key], value, "{key}");
        }
        assert_lacks(home.read(DEFAULT_LOG), "PAYLOAD");
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let log = home.path(DEFAULT_LOG);
        assert_eq!((mode(&log), mode(log.parent().unwrap())), (0o600, 0o700));
        assert_has(home.succeed(&["audit", "verify"]).out, "Sound");
    }
}

#[test]
fn the_project_stays_put_when_the_agent_changes_directory() {
    let home = Home::with_policy(&[ALLOW]);
    home.hook(CODEX, &event(CODEX, "SessionStart"));
    home.hook(CODEX, &with(event(CODEX, "PreToolUse"), "cwd", "/tmp"));
    assert_eq!(home.logged()[1]["project"], "/home/user/project");
}

#[test]
fn a_line_says_what_the_agent_was_really_made_to_do() {
    let inside = "point != 'agent_startup'";
    let (deny, ask) = (
        rule("policy", inside, DENY),
        rule("policy", inside, ESCALATE),
    );
    let watching = format!("mode = 'evaluate_only'\n{deny}");
    let prompt = with(event(CLAUDE, "UserPromptSubmit"), "prompt", secret());
    let mut output = event(CLAUDE, "PostToolUse");
    output["tool_response"]["stdout"] = secret().into();
    let unknown_tool = with(event(CLAUDE, "PostToolUse"), "tool_name", "Novel");
    let cases = [
        (CLAUDE, SECRETS, prompt.clone(), "blocked"),
        (CODEX, SECRETS, prompt, "blocked"),
        (CLAUDE, SECRETS, output, "rewrote"),
        (CLAUDE, SECRETS, failure_with_secret(), "stopped"),
        (
            CLAUDE,
            PII,
            shell_event(CLAUDE, "notify pat@example.com"),
            "rewrote",
        ),
        (CLAUDE, &ask, event(CLAUDE, "PreToolUse"), "asked"),
        (CODEX, &ask, event(CODEX, "PreToolUse"), "blocked"),
        (CLAUDE, &deny, event(CLAUDE, "PreToolUse"), "blocked"),
        (CLAUDE, &deny, event(CLAUDE, "PostToolUse"), "withheld"),
        (CODEX, &deny, event(CODEX, "PostToolUse"), "withheld"),
        (CLAUDE, &deny, unknown_tool, "stopped"),
        (CLAUDE, &deny, event(CLAUDE, "Stop"), "warned"),
        (CLAUDE, &deny, event(CLAUDE, "SessionEnd"), "passed"),
        (CLAUDE, &watching, event(CLAUDE, "PreToolUse"), "passed"),
        (CODEX, BROKEN, event(CODEX, "PreToolUse"), "blocked"),
    ];
    for (agent, policy, event, action) in cases {
        let home = Home::with_policy(&[policy]);
        home.hook(agent, &event);
        assert_eq!(
            home.logged().pop().unwrap()["action"],
            action,
            "{policy}{event}"
        );
        assert_lacks(home.read(DEFAULT_LOG), &secret());
    }
}

#[test]
fn a_blocked_prompt_is_found_among_the_denies() {
    let home = Home::with_policy(&[SECRETS]);
    home.hook(CLAUDE, &event(CLAUDE, "UserPromptSubmit"));
    home.hook(
        CLAUDE,
        &with(event(CLAUDE, "UserPromptSubmit"), "prompt", secret()),
    );
    for filter in [
        ["--decision", "deny"],
        ["--decision", "transform"],
        ["--action", "blocked"],
    ] {
        let shown = home
            .succeed(&[&["audit", "show"][..], &filter].concat())
            .out;
        assert_eq!(shown.lines().count(), 1, "{shown}");
        assert_has(shown, "secret_masked by secrets [blocked ");
    }
}

#[test]
fn it_can_be_switched_off_and_a_named_log_takes_its_place() {
    for audit in [
        "audit.enabled = false\n",
        AUDITED,
        "audit = { path = '~/off.jsonl', enabled = false }\n",
    ] {
        let home = home_after_two_calls(&[audit, ALLOW]);
        assert!(!home.path(DEFAULT_LOG).exists() && !home.path("off.jsonl").exists());
        let run = home.run(&["log"]);
        assert_eq!(
            run.err.contains("keeps no log"),
            audit != AUDITED,
            "{run:?}"
        );
    }
    let run = Home::with_policy(&["audit.max_mb = 5\n", ALLOW]).run(&["check"]);
    assert_has(run.err, "name the log");
}

#[test]
fn it_is_bounded_and_verifies_after_pruning_but_not_after_a_loss() {
    let home = home_after_two_calls(&[ALLOW]);
    for _ in 0..5 {
        fill_and_write(&home, DEFAULT_LOG, 8);
    }
    assert_eq!(rotated(&home, DEFAULT_LOG), [3, 4, 5]);
    assert_has(home.succeed(&["audit", "verify"]).out, "Sound: 8 lines");

    let oldest = format!("{DEFAULT_LOG}.3");
    let text = home.read(&oldest);
    home.write(&oldest, text.replacen("Bash", "Dash", 1));
    assert_has(home.run(&["audit", "verify"]).out, "line 1 was changed");
    home.write(&oldest, text.split_once('\n').unwrap().1);
    assert_has(home.run(&["audit", "verify"]).out, "is missing");
    fs::remove_file(home.path(&oldest)).unwrap();
    assert_eq!(home.run(&["audit", "verify"]).code, 1);
    home.succeed(&["audit", "verify", "--pruned"]);
}

#[test]
fn a_named_log_is_never_pruned_even_at_the_default_path() {
    for log in ["audit.jsonl", DEFAULT_LOG] {
        let home = home_after_two_calls(&[
            &format!("audit = {{ path = '~/{log}', max_mb = 1 }}\n"),
            ALLOW,
        ]);
        for _ in 0..5 {
            fill_and_write(&home, log, 1);
        }
        if log == DEFAULT_LOG {
            home.write(POLICY_FILE, ALLOW);
        }
        fill_and_write(&home, log, 8);
        assert_eq!(rotated(&home, log), [1, 2, 3, 4, 5, 6]);
    }
}

#[test]
fn a_default_log_that_cannot_be_written_changes_no_verdict_and_is_told_of_at_the_start() {
    let policy = rule(
        "policy",
        &format!("{BEFORE_TOOL} && target.command == 'halt'"),
        DENY,
    );
    let (unopenable, full) = (Home::with_policy(&[&policy]), Home::with_policy(&[&policy]));
    unopenable.write(".local/state/hookcell/log", "a file");
    let mut homes = vec![unopenable];
    if cfg!(target_os = "linux") {
        fs::create_dir_all(full.path(DEFAULT_LOG).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("/dev/full", full.path(DEFAULT_LOG)).unwrap();
        homes.push(full);
    }
    for home in homes {
        let started = home.hook(CLAUDE, &event(CLAUDE, "SessionStart"));
        assert_has(&started["systemMessage"], "judged but not logged");
        assert_eq!(home.hook(CLAUDE, &shell_event(CLAUDE, "ls")), Value::Null);
        let denied = home.hook(CLAUDE, &shell_event(CLAUDE, "halt"));
        assert_has(decided(&denied, "deny"), "not here");
    }
}

#[test]
fn it_goes_on_after_something_else_was_written_to_it() {
    let home = home_after_two_calls(&[ALLOW]);
    home.write(DEFAULT_LOG, home.read(DEFAULT_LOG) + "a note");
    assert_eq!(home.hook(CODEX, &event(CODEX, "PreToolUse")), Value::Null);
    assert_has(home.read(DEFAULT_LOG), "a note\n{\"format\":1,\"index\":3,");
    assert_has(home.run(&["audit", "verify"]).out, "line 4 was changed");
}
