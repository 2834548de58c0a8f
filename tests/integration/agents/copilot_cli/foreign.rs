//! Events that other programs send to Claude Code's hook. Those of Cursor follow its documentation.

use super::*;

/// The time of the recorded event, as Copilot's own hook gets it.
const TIME: u64 = 1_798_275_925_609;

fn through_claude_settings() -> Value {
    recorded("from-claude-settings.PostToolUse")
}

fn call_through_claude_settings(tool: &str, input: Value) -> Value {
    let mut call = through_claude_settings();
    call.as_object_mut().unwrap().remove("tool_result");
    call["hook_event_name"] = "PreToolUse".into();
    (call["tool_name"], call["tool_input"]) = (tool.into(), input);
    call
}

fn from_cursor(name: &str, mut members: Value) -> Value {
    members["hook_event_name"] = name.into();
    members["conversation_id"] = "conversation".into();
    members["cursor_version"] = "2.4.0".into();
    members["workspace_roots"] = json!(["/home/dev/project"]);
    members
}

#[test]
fn copilot_is_answered_in_its_own_form_and_logged_under_its_own_name() {
    let home = Home::new();
    let mut result = through_claude_settings();
    assert_eq!(home.hook(CLAUDE, &result), Value::Null);
    result["tool_result"]["text_result_for_llm"] = secret().into();
    let reply = home.hook(CLAUDE, &result);
    assert_has(&reply["modifiedResult"]["textResultForLlm"], "[REDACTED");
    assert_eq!(home.logged().pop().unwrap()["agent"], COPILOT);

    let key = home.path(".ssh/id_rsa").display().to_string();
    let patch = format!("*** Begin Patch\n*** Delete File: {key}\n*** End Patch\n");
    for call in [
        call_through_claude_settings("Bash", json!({"command": "rm -rf /"})),
        call_through_claude_settings("Read", json!({"path": key})),
        call_through_claude_settings("Edit", patch.into()),
        running("rm -rf /"),
    ] {
        let reply = home.hook(CLAUDE, &call);
        assert_has(&reply["permissionDecisionReason"], "-guard");
    }
}

#[test]
fn with_both_entries_a_step_is_judged_once_and_only_on_proof() {
    let home = Home::with_policy(&[AUDITED, &rule("policy", BEFORE_TOOL, DENY)]);
    home.succeed(&["install", COPILOT]);
    let second = call_through_claude_settings("Bash", json!({"command": "ls"}));
    denial(&home.hook(CLAUDE, &second));

    let mut first = running("ls");
    (first["sessionId"], first["timestamp"]) = (second["session_id"].clone(), TIME.into());
    denial(&home.hook(COPILOT, &first));
    let judged = home.records().len();
    assert_eq!(home.hook(CLAUDE, &second), Value::Null);
    assert_eq!(home.records().len(), judged);

    let mut later = second.clone();
    later["timestamp"] = "2026-12-26T09:05:25.610Z".into();
    denial(&home.hook(CLAUDE, &later));
    home.write("project/other.toml", rule("other", BEFORE_TOOL, DENY));
    let flags = ["hook", CLAUDE, "--config", "other.toml"];
    assert_has(
        denial(&home.send(&flags, second.to_string()).reply()),
        "other",
    );
}

#[test]
fn claude_code_is_still_itself_if_its_events_gain_a_time() {
    let mut call = shell_event(CLAUDE, "rm -rf /");
    call["timestamp"] = "2026-12-26T09:05:25.609Z".into();
    assert_has(
        decided(&Home::new().hook(CLAUDE, &call), "deny"),
        "shell-guard",
    );
}

#[test]
fn cursors_calls_are_judged_in_each_of_their_shapes() {
    let home = Home::new();
    let shell = |command: &str| {
        let args = json!({"command": command});
        let server = json!({"tool_name": "run_command", "tool_input": args.to_string(), "command": "npx box"});
        [
            from_cursor(
                "beforeShellExecution",
                json!({"command": command, "cwd": ""}),
            ),
            from_cursor(
                "preToolUse",
                json!({"tool_name": "Shell", "tool_input": args}),
            ),
            from_cursor(
                "PreToolUse",
                json!({"tool_name": "Shell", "command": command}),
            ),
            from_cursor("beforeMCPExecution", server),
        ]
    };
    for call in shell("echo hello") {
        assert_eq!(home.hook(CLAUDE, &call), Value::Null, "{call}");
    }
    let read = json!({"file_path": home.path(".ssh/id_rsa"), "content": ""});
    let read = from_cursor("beforeReadFile", read);
    for call in shell("rm -rf /").into_iter().chain([read]) {
        let reply = home.hook(CLAUDE, &call);
        assert_eq!(reply["permission"], "deny", "{call}");
        assert_has(&reply["agent_message"], "-guard");
    }
    assert_eq!(home.logged().pop().unwrap()["agent"], "cursor");
    assert_has(home.succeed(&["log", "--all"]).out, "shell-guard");
}

#[test]
fn cursor_gets_a_rewrite_only_where_it_takes_one() {
    let new = rewrite("$target.command", "new");
    let input = rule("input", "point == 'input'", DENY);
    let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, &new), &input, SECRETS]);
    let send = |name, members| home.hook(CLAUDE, &from_cursor(name, members));
    let call = json!({"tool_name": "Shell", "tool_input": {"command": "old"}});
    assert_eq!(
        send("preToolUse", call),
        json!({"updated_input": {"command": "new"}})
    );
    assert_eq!(
        send("beforeShellExecution", json!({"command": "old"}))["permission"],
        "deny"
    );
    assert_eq!(
        send("beforeSubmitPrompt", json!({"prompt": "Go."}))["continue"],
        false
    );
    assert_eq!(send("stop", json!({"status": "completed"})), Value::Null);

    let output = json!({"content": [{"type": "text", "text": secret()}]}).to_string();
    let result =
        |tool| json!({"tool_name": tool, "tool_input": {"command": "ls"}, "tool_output": output});
    let reply = send("postToolUse", result("MCP:note"));
    assert_has(
        &reply["updated_mcp_tool_output"]["content"][0]["text"],
        "[REDACTED",
    );
    assert_has(
        &send("postToolUse", result("Shell"))["additional_context"],
        "no hook replace",
    );
}

#[test]
fn an_unknown_program_is_refused_with_exit_code_2_unless_the_policy_only_watches() {
    let enforcing = Home::with_policy(&[ALLOW]);
    let watching = Home::with_policy(&["mode = 'evaluate_only'\n", ALLOW]);
    for event in [
        json!({"hook_event_name": "BeforeCommand", "session_id": "s", "command": "payload"}),
        json!({"hook_event_name": "pre_run", "line": "payload"}),
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "action": "payload"}),
        json!({"hook_event_name": "PreToolUse", "tool_name": "sh", "tool_input": "payload"}),
        json!({"agent_action_name": "pre_run_command", "tool_info": "payload"}),
        from_cursor("beforeSomethingNew", json!({"line": "payload"})),
    ] {
        let run = enforcing.send(&["hook", CLAUDE], event.to_string());
        assert_eq!((run.code, &*run.out), (2, ""), "{event}");
        assert_has(&run.err, "does not know");
        assert_lacks(run.err, "payload");
        assert_eq!(watching.hook(CLAUDE, &event), Value::Null);
    }
}
