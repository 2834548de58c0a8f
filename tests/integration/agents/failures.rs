//! Hookcell's own failures, each at each event.

use super::*;

pub const EVENTS: [(&str, &str); 14] = [
    (CLAUDE, "UserPromptSubmit"),
    (CLAUDE, "PreToolUse"),
    (CLAUDE, "PostToolUse"),
    (CLAUDE, "PostToolUse.Read"),
    (CLAUDE, "PostToolUseFailure"),
    (CLAUDE, "Stop"),
    (CLAUDE, "SessionEnd"),
    (CLAUDE, "SessionStart"),
    (CODEX, "UserPromptSubmit"),
    (CODEX, "PreToolUse"),
    (CODEX, "PostToolUse"),
    (CODEX, "PostToolUse.failed"),
    (CODEX, "Stop"),
    (CODEX, "SessionStart"),
];

/// The reply is a deny in the form that this agent obeys at this event, and gives the cause.
#[track_caller]
fn assert_denied(home: &Home, agent: &str, event: &Value, run: &Run, cause: &str) {
    let reply = run.reply();
    assert_lacks(&reply, "ORIGINAL_NOTE_TEXT");
    match event["hook_event_name"].as_str().unwrap() {
        "PreToolUse" => assert_has(decided(&reply, "deny"), cause),
        name @ ("UserPromptSubmit" | "PostToolUse") => {
            assert_eq!(reply["decision"], "block", "{reply}");
            assert_has(&reply["reason"], cause);
            if (agent, name) == (CLAUDE, "PostToolUse") {
                assert_has(new_output(&reply), "withheld");
            }
        }
        "PostToolUseFailure" => {
            assert_has(&reply["systemMessage"], cause);
            assert_eq!(home.hook(agent, &batch_of(event))["continue"], false);
        }
        "SessionEnd" => assert_eq!(reply, Value::Null),
        _ => {
            assert_has(&reply["systemMessage"], cause);
            assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
        }
    }
}

#[track_caller]
fn assert_all_denied(home: &Home, flags: &[&str], cause: &str) {
    for (agent, name) in EVENTS {
        let event = event(agent, name);
        let run = home.send(&[&["hook", agent], flags].concat(), event.to_string());
        assert_denied(home, agent, &event, &run, cause);
    }
}

#[test]
fn a_policy_that_does_not_load_denies_and_names_the_cause() {
    for (policy, cause) in [
        ("mode = ", "hookcell.toml"),
        ("mood = 'enforce'", "mood"),
        (BROKEN, "absent.wasm"),
        ("", "no interceptor"),
    ] {
        assert_all_denied(&Home::with_policy(&[policy]), &[], cause);
    }
    assert_all_denied(&Home::new(), &["--config", "gone.toml"], "gone.toml");
}

#[test]
fn a_state_store_or_a_log_that_cannot_be_written_denies() {
    for (key, cause) in [
        ("state.url = 'sqlite:~/file/state.db'\n", "state.db"),
        ("audit.path = '~/file/log'\n", "file/log"),
    ] {
        let home = Home::with_policy(&[key, ALLOW]);
        home.write("file", "");
        assert_all_denied(&home, &[], cause);
    }
}

#[test]
fn an_interceptor_that_traps_denies() {
    // With the first, each event meets the trap in the start-up that is judged before it.
    let after_the_start = "at = ['input', 'pre_tool_call', 'post_tool_call', 'output']\n";
    for at in ["", after_the_start] {
        let keys = format!("{at}settings.rules = [{{ fault = 'trap' }}]");
        let home = Home::with_policy(&[&guest("scripted", &keys), ALLOW]);
        for (agent, name) in EVENTS {
            if name == "SessionStart" && at == after_the_start {
                continue;
            }
            let event = event(agent, name);
            let run = home.send(&["hook", agent], event.to_string());
            assert_denied(&home, agent, &event, &run, "trapped");
        }
    }
}

#[test]
fn the_call_after_a_trap_works() {
    let rules = "settings.rules = [{ match = { 'target.command' = 'first' }, fault = 'trap' }]";
    let home = Home::with_policy(&[&guest("scripted", rules)]);
    for agent in AGENTS {
        assert_has(
            decided(&home.hook(agent, &shell_event(agent, "first")), "deny"),
            "trapped",
        );
        assert_eq!(home.hook(agent, &shell_event(agent, "second")), Value::Null);
    }
}

#[test]
fn a_failure_that_the_operator_lets_pass_is_shown_to_the_user() {
    let keys = "on_error = 'continue'\nsettings.rules = [{ fault = 'trap' }]";
    let home = Home::with_policy(&[&guest("scripted", keys)]);
    for agent in AGENTS {
        let reply = home.hook(agent, &event(agent, "PreToolUse"));
        assert_has(&reply["systemMessage"], "scripted");
        assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
    }
}

#[test]
fn our_own_deadline_denies() {
    let home = Home::with_policy(&[&guest("scripted", "settings.rules = [{ fault = 'spin' }]")]);
    assert_all_denied(&home, &["--deadline-ms", "700"], "longer than 700 ms");
}

#[test]
fn an_event_that_never_ends_is_refused_at_the_deadline() {
    let home = Home::with_policy(&[ALLOW]);
    let (reader, _writer) = std::io::pipe().unwrap();
    let run = Run::of(
        home.command(&["hook", CODEX, "--deadline-ms", "50"])
            .stdin(reader),
    );
    assert_eq!((run.code, &*run.out), (2, ""));
    assert_has(run.err, "longer than 50 ms");
}

#[test]
fn a_damaged_event_is_denied_in_its_own_form() {
    let home = Home::with_policy(&[ALLOW]);
    for (agent, name) in EVENTS {
        let event = event(agent, name);
        let text = event.to_string();
        let open = text.strip_suffix('}').unwrap().as_bytes();
        for end in [
            &b""[..],
            b",\"x\":\"\xff\"}",
            b",\"cwd\":\"twice\"}",
            b"} {}",
        ] {
            let run = home.send(&["hook", agent], [open, end].concat());
            assert_denied(&home, agent, &event, &run, "not a valid JSON object");
        }
    }
}

#[test]
fn a_payload_that_is_no_valid_context_is_withheld() {
    let home = Home::with_policy(&["max_context_mb = 1\n", ALLOW]);
    let long = format!("ORIGINAL_NOTE_TEXT{}", "x".repeat(1 << 20));
    for agent in AGENTS {
        for payload in [r"ORIGINAL_NOTE_TEXT\udcc3\udca9", &long] {
            let event = event(agent, "PostToolUse");
            let text = event.to_string().replace("ORIGINAL_NOTE_TEXT", payload);
            let run = home.send(&["hook", agent], text);
            assert_denied(&home, agent, &event, &run, "context_invalid");
        }
    }
}

#[test]
fn an_event_that_lacks_a_member_is_denied() {
    let home = Home::with_policy(&[ALLOW]);
    for (name, key) in [
        ("PreToolUse", "session_id"),
        ("PreToolUse", "tool_name"),
        ("PreToolUse", "tool_input"),
        ("PostToolUse", "tool_response"),
        ("UserPromptSubmit", "prompt"),
    ] {
        for agent in AGENTS {
            let mut event = event(agent, name);
            event.as_object_mut().unwrap().remove(key);
            let run = home.send(&["hook", agent], event.to_string());
            assert_denied(&home, agent, &event, &run, &format!("has no {key}"));
        }
    }
}

#[test]
fn input_that_is_no_known_event_exits_2_with_a_cause_that_quotes_none_of_it() {
    let home = Home::with_policy(&[ALLOW]);
    let renamed = r#"{"hook_event_name": "BeforeTool", "tool_input": "payload"}"#;
    for agent in AGENTS {
        for input in ["", "payload", "\"payload\"", "[\"Stop\"]", "{}", renamed] {
            let run = home.send(&["hook", agent], input);
            assert_eq!((run.code, &*run.out), (2, ""), "{input}");
            assert_has(&run.err, "the event");
            assert_lacks(run.err, "payload");
        }
        let unrelated = json!({"hook_event_name": "Notification"});
        assert_eq!(home.hook(agent, &unrelated), Value::Null);
    }
}
