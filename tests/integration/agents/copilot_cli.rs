//! `hook copilot-cli` on the events that the real client sent.

mod foreign;
mod install;
mod transcripts;

use super::*;

pub const COPILOT: &str = "copilot-cli";
pub const HOOKS: &str = ".copilot/hooks/hookcell.json";

fn recorded(name: &str) -> Value {
    event(COPILOT, name)
}

fn running(command: &str) -> Value {
    let mut call = recorded("preToolUse-bash");
    call["toolArgs"]["command"] = command.into();
    call
}

fn printing(text: &str) -> Value {
    let mut result = recorded("postToolUse-bash");
    result["toolResult"]["textResultForLlm"] = text.into();
    result
}

#[track_caller]
fn denial(reply: &Value) -> &str {
    assert_eq!(reply["permissionDecision"], "deny", "{reply}");
    reply["permissionDecisionReason"].as_str().unwrap()
}

#[track_caller]
fn block_reason(reply: &Value) -> &str {
    assert_eq!(reply["decision"], "block", "{reply}");
    reply["reason"].as_str().unwrap()
}

#[test]
fn each_recorded_event_is_its_step_and_passes_in_silence() {
    let home = Home::with_policy(&[AUDITED, ALLOW]);
    for (name, point) in [
        ("sessionStart", "agent_startup"),
        ("userPromptSubmitted", "input"),
        ("preToolUse-apply_patch", "pre_tool_call"),
        ("preToolUse-notes-getnote", "pre_tool_call"),
        ("postToolUse-apply_patch", "post_tool_call"),
        ("postToolUseFailure-view", "post_tool_call"),
        ("agentStop", "output"),
        ("userPromptTransformed", "output"),
        ("sessionEnd", "agent_shutdown"),
    ] {
        assert_eq!(home.hook(COPILOT, &recorded(name)), Value::Null, "{name}");
        let last = home.records().pop().unwrap();
        assert_eq!(last["interception_point"], point, "{name}");
    }
}

#[test]
fn the_default_policy_knows_its_shell_and_file_tools() {
    let home = Home::new();
    let key = home.path(".ssh/id_rsa");
    let patch = format!(
        "*** Begin Patch\n*** Delete File: {}\n*** End Patch\n",
        key.display()
    );
    for (tool, args) in [
        ("bash", json!({"command": "rm -rf /"})),
        ("bash", json!(r#"{"command": "rm -rf /"}"#)),
        ("bash", json!("rm -rf /")),
        ("box-run_command", json!({"command": "rm -rf /"})),
        ("view", json!({"path": key})),
        ("create", json!({"path": key, "file_text": ""})),
        ("edit", json!({"path": key, "old_str": "a", "new_str": "b"})),
        ("grep", json!({"pattern": ".", "paths": [key]})),
        ("rg", json!({"pattern": ".", "paths": key})),
        ("apply_patch", json!(patch)),
        ("apply_patch", json!({"input": patch})),
    ] {
        let mut call = running("");
        (call["toolName"], call["toolArgs"]) = (tool.into(), args);
        let reply = home.hook(COPILOT, &call);
        assert_has(&reply["permissionDecisionReason"], "-guard");
    }
    for name in [
        "bash",
        "view",
        "create",
        "edit",
        "grep",
        "glob",
        "apply_patch",
    ] {
        let call = recorded(&format!("preToolUse-{name}"));
        assert_eq!(home.hook(COPILOT, &call), Value::Null, "{name}");
    }
}

#[test]
fn a_rewrite_carries_no_allow_and_a_patch_stays_a_string() {
    let new = rewrite("$target.command", "new");
    let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, &new)]);
    assert_eq!(
        home.hook(COPILOT, &running("old")),
        json!({"modifiedArgs": {"command": "new", "description": "d"}})
    );
    let reply = home.hook(COPILOT, &recorded("preToolUse-apply_patch"));
    assert_eq!(reply, json!({"modifiedArgs": "new"}));
}

#[test]
fn a_secret_is_masked_in_an_output_and_in_a_prompt() {
    let home = Home::with_policy(&[SECRETS]);
    let reply = home.hook(COPILOT, &printing(&format!("token {}", secret())));
    assert_has(
        &reply["modifiedResult"]["textResultForLlm"],
        "token [REDACTED",
    );
    assert_lacks(reply, &secret());

    let mut prompt = recorded("userPromptSubmitted");
    prompt["prompt"] = "Write to pat@example.com".into();
    for (new, member) in [("Write to Pat", "modifiedPrompt"), ("", "reason")] {
        let new = rewrite("$target.content", new);
        let home = Home::with_policy(&[&rule("policy", "point == 'input'", &new)]);
        let reply = home.hook(COPILOT, &prompt);
        assert!(reply[member].is_string(), "{reply}");
    }
}

#[test]
fn an_error_that_cannot_be_replaced_is_shown_and_logged_as_such() {
    let home = Home::with_policy(&[SECRETS]);
    let mut failure = recorded("postToolUseFailure-view");
    failure["error"] = secret().into();
    let reply = home.hook(COPILOT, &failure);
    assert_eq!(reply["type"], "progress");
    assert_has(&reply["message"], "reaches the model");
    assert_has(home.logged().pop().unwrap(), "warned");
}

#[test]
fn a_command_that_exits_with_an_error_counts_as_failed() {
    let when = format!("{AFTER_TOOL} && context.tool_result.is_error");
    let home = Home::with_policy(&[&rule("policy", &when, DENY)]);
    assert_eq!(
        home.hook(COPILOT, &recorded("postToolUse-bash")),
        Value::Null
    );
    let reply = home.hook(COPILOT, &recorded("postToolUse-bash-2"));
    assert_has(block_reason(&reply), "not here");
}

#[test]
fn a_question_is_asked_unless_the_call_was_also_rewritten() {
    let ask = rule("ask", BEFORE_TOOL, ESCALATE);
    let reply = Home::with_policy(&[&ask]).hook(COPILOT, &running("old"));
    assert_eq!(reply["permissionDecision"], "ask");

    // After a yes, the client would run `old`.
    let change = rule("change", BEFORE_TOOL, &rewrite("$target.command", "new"));
    let reply = Home::with_policy(&[RUN_ALL, &change, &ask]).hook(COPILOT, &running("old"));
    assert_has(denial(&reply), "both a rewrite and");
}

#[test]
fn a_call_and_its_result_share_an_id() {
    let home = Home::with_policy(&[ALLOW]);
    for name in [
        "preToolUse-bash",
        "preToolUse-bash-2",
        "postToolUse-bash-2",
        "postToolUse-bash",
        "preToolUse-apply_patch",
        "postToolUse-apply_patch",
    ] {
        home.hook(COPILOT, &recorded(name));
    }
    let lines = home.logged();
    let ids = Vec::from_iter(lines.iter().filter_map(|line| line["call_id"].as_str()));
    assert_eq!([ids[0], ids[1], ids[4]], [ids[3], ids[2], ids[5]]);
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn every_failure_is_answered_on_stdout() {
    let home = Home::with_policy(&[BROKEN]);
    assert_has(denial(&home.hook(COPILOT, &running("ls"))), "absent.wasm");
    for name in ["userPromptSubmitted", "postToolUse-bash"] {
        let reply = home.hook(COPILOT, &recorded(name));
        assert_has(block_reason(&reply), "absent.wasm");
    }
    let stop = home.hook(COPILOT, &recorded("agentStop"));
    assert_eq!(stop.get("decision"), None, "a block would make it go on");

    let home = Home::with_policy(&[ALLOW]);
    let whole = printing("payload").to_string();
    for input in ["", "payload", "{}", &whole[..whole.len() - 9]] {
        let reply = home.send(&["hook", COPILOT], input).reply();
        assert_eq!(denial(&reply), block_reason(&reply));
        assert_lacks(reply, "payload");
    }
    // The flag tells a result that has lost its text from a call.
    let flags = ["hook", COPILOT, "--event", "postToolUse"];
    let reply = home.send(&flags, running("ls").to_string()).reply();
    assert_has(block_reason(&reply), "has no textResultForLlm");
}
