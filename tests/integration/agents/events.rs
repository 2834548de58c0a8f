//! Each verdict at each event, on what the agents really sent.

use super::*;

#[test]
fn an_allow_prints_nothing_and_each_event_reaches_its_point() {
    for agent in AGENTS {
        let home = Home::with_policy(&[AUDITED, ALLOW]);
        // The first event is no SessionStart, so the start is judged before it.
        let mut expected = vec!["agent_startup"];
        for file in hookcell_tests::plugins::files(&captured(agent), &[]) {
            let mut event: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
            event["session_id"] = "one".into();
            event["added_later"] = json!({"tool_name": [1.5, null]});
            let run = home.send(&["hook", agent], format!("\u{feff}{event:#}\r\n"));
            assert_eq!((run.code, &*run.out), (0, ""), "{file:?}: {run:?}");
            expected.extend(match event["hook_event_name"].as_str().unwrap() {
                "SessionStart" => Some("agent_startup"),
                "UserPromptSubmit" => Some("input"),
                "PreToolUse" => Some("pre_tool_call"),
                "PostToolUse" | "PostToolUseFailure" => Some("post_tool_call"),
                "Stop" => Some("output"),
                "SessionEnd" => Some("agent_shutdown"),
                _ => None,
            });
        }
        let points = home.records().into_iter();
        let points = points.map(|mut record| record["interception_point"].take());
        assert_eq!(Vec::from_iter(points), expected);
        assert!(expected.len() >= 10);
        assert_lacks(home.read("audit.jsonl"), "note.txt");
    }
}

#[test]
fn a_deny_names_who_and_why_and_has_no_member_that_codex_does_not_know() {
    let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, DENY)]);
    for agent in AGENTS {
        assert_eq!(
            home.hook(agent, &event(agent, "PreToolUse")),
            json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": "Hookcell blocked this. policy (forbidden): not here",
            }})
        );
    }
}

#[test]
fn two_rewrites_both_reach_the_tool_and_skip_no_permission_prompt() {
    let masked = "notify [REDACTED:email]";
    let dry = rule(
        "dry",
        &format!("{BEFORE_TOOL} && target.command == '{masked}'"),
        &rewrite("$target.command", format!("{masked} --dry-run")),
    );
    let home = Home::with_policy(&[PII, &dry]);
    let command = "notify [REDACTED:email] --dry-run";
    let reply = |agent| home.hook(agent, &shell_event(agent, "notify pat@example.com"));
    let (claude, codex) = (reply(CLAUDE), reply(CODEX));
    assert_eq!(
        claude["hookSpecificOutput"],
        json!({
            "hookEventName": "PreToolUse",
            "updatedInput": {"command": command, "description": "Run a command"},
            "additionalContext": claude["systemMessage"],
        })
    );
    assert_eq!(
        codex["hookSpecificOutput"],
        json!({
            "hookEventName": "PreToolUse",
            "permissionDecision": "allow",
            "updatedInput": {"command": command},
            "additionalContext": codex["systemMessage"],
        })
    );
}

#[test]
fn conflicting_rewrites_are_a_policy_outcome_and_no_failure() {
    let other = rule("other", BEFORE_TOOL, &rewrite("$target.command", "true"));
    let home = Home::with_policy(&["composition.profile = 'parallel/strictest'\n", PII, &other]);
    for agent in AGENTS {
        let reply = home.hook(agent, &shell_event(agent, "notify pat@example.com"));
        assert_has(
            decided(&reply, "deny"),
            "conflicting rewrites from pii, other",
        );
        assert_lacks(reply, "failed");
    }
}

#[test]
fn a_rewrite_that_codex_would_drop_becomes_a_deny_and_the_user_is_told() {
    for verdict in [
        rewrite("$target.command", 5),
        "{ decision = 'transform', transform = { path = '$target', value = { command = 'true', timeout = 1 } } }".into(),
    ] {
        let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, &verdict)]);
        let reply = home.hook(CODEX, &event(CODEX, "PreToolUse"));
        assert_has(decided(&reply, "deny"), "had to be rewritten");
        assert_has(&reply["systemMessage"], "had to be rewritten");
    }
}

#[test]
fn a_prompt_that_needs_a_rewrite_is_blocked() {
    let home = Home::with_policy(&[PII]);
    for agent in AGENTS {
        let mut prompt = event(agent, "UserPromptSubmit");
        prompt["prompt"] = "Write to pat@example.com".into();
        let reply = home.hook(agent, &prompt);
        assert_eq!(reply["decision"], "block");
        assert_has(&reply["systemMessage"], "pii_masked");
        assert_lacks(reply, "pat@example.com");
    }
}

#[test]
fn a_masked_output_keeps_the_shape_that_the_agent_takes() {
    let home = Home::with_policy(&[PII]);
    let swap = |event: &Value, text| -> Value {
        serde_json::from_str(&event.to_string().replace("ORIGINAL_NOTE_TEXT", text)).unwrap()
    };
    for name in ["PostToolUse", "PostToolUse.Read"] {
        let event = event(CLAUDE, name);
        let reply = home.hook(CLAUDE, &swap(&event, "pat@example.com"));
        let expected = swap(&event, "[REDACTED:email]");
        assert_eq!(new_output(&reply), &expected["tool_response"]);
        assert_eq!(reply.get("decision"), None);
    }
    for name in ["PostToolUse", "PostToolUse.failed"] {
        let reply = home.hook(CODEX, &swap(&event(CODEX, name), "pat@example.com"));
        assert_eq!(reply["decision"], "block");
        assert_eq!(reply["reason"], "[REDACTED:email]\n");
    }
}

#[test]
fn an_output_of_another_shape_is_fitted_or_withheld() {
    let reply = |verdict: &str| {
        let home = Home::with_policy(&[&rule("policy", AFTER_TOOL, verdict)]);
        home.hook(CLAUDE, &event(CLAUDE, "PostToolUse"))
    };
    assert_eq!(
        new_output(&reply(&rewrite("$target", "short")))["stdout"],
        "short"
    );
    let unfit = reply(&rewrite("$target.stdout", 5));
    assert_has(&new_output(&unfit)["stdout"], "withheld");
    assert_has(&unfit["systemMessage"], "had to be rewritten");
}

#[test]
fn withholding_from_a_tool_of_unknown_shape_also_stops_the_turn() {
    let home = Home::with_policy(&[&rule("policy", AFTER_TOOL, DENY)]);
    let mut event = event(CLAUDE, "PostToolUse");
    assert_eq!(home.hook(CLAUDE, &event).get("continue"), None);
    event["tool_name"] = "NewTool".into();
    let reply = home.hook(CLAUDE, &event);
    assert_eq!(reply["continue"], false);
    assert_lacks(reply, "ORIGINAL");
}

#[test]
fn a_denied_answer_warns_and_never_makes_the_agent_go_on() {
    let home = Home::with_policy(&[&rule(
        "policy",
        "point == 'output' && target.content != ''",
        DENY,
    )]);
    for agent in AGENTS {
        let mut stop = event(agent, "Stop");
        for active in [false, true] {
            stop["stop_hook_active"] = active.into();
            let reply = home.hook(agent, &stop);
            assert_has(&reply["systemMessage"], "not here");
            assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
        }
        stop["last_assistant_message"] = Value::Null;
        assert_eq!(home.hook(agent, &stop), Value::Null);
    }
}

#[test]
fn a_wide_integer_survives_a_rewrite_of_its_neighbour() {
    let mut call = event(CLAUDE, "PreToolUse");
    call["tool_name"] = "mcp__chat__send".into();
    call["tool_input"] = json!({"channel": 9_007_199_254_740_993_u64, "to": "pat@example.com"});
    let reply = Home::with_policy(&[PII]).hook(CLAUDE, &call);
    call["tool_input"]["to"] = "[REDACTED:email]".into();
    assert_eq!(new_input(&reply), &call["tool_input"]);
}

#[test]
fn an_escaped_space_hides_no_command() {
    let when = format!("{BEFORE_TOOL} && target.command.contains('rm -rf')");
    let home = Home::with_policy(&[&rule("policy", &when, DENY)]);
    for agent in AGENTS {
        let text = shell_event(agent, "rm -rf build").to_string();
        let run = home.send(&["hook", agent], text.replace("rm -rf", r"rm\u0020-rf"));
        assert_has(decided(&run.reply(), "deny"), "not here");
    }
}

#[test]
fn the_working_directory_never_chooses_the_policy() {
    let home = Home::new();
    let deny = rule("policy", BEFORE_TOOL, DENY);
    let call = shell_event(CODEX, "echo hello");
    home.write("project/hookcell.toml", &deny);
    home.write("project/.config/hookcell/hookcell.toml", &deny);
    assert_eq!(home.hook(CODEX, &call), Value::Null);

    home.write("event.json", call.to_string());
    let mut relative = home.command(&["hook", CODEX]);
    relative.stdin(fs::File::open(home.path("event.json")).unwrap());
    let reply = Run::of(relative.env("XDG_CONFIG_HOME", ".config")).reply();
    assert_eq!(reply, Value::Null);

    home.write("project/hookcell.toml", ALLOW);
    home.write(POLICY_FILE, &deny);
    assert_has(decided(&home.hook(CODEX, &call), "deny"), "not here");
    let named = home.send(
        &["hook", CODEX, "--config", "hookcell.toml"],
        call.to_string(),
    );
    assert_eq!(named.reply(), Value::Null);
}
