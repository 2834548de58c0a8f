//! Which calls the proxy lets through on the strength of the hook's question.

use super::*;

fn home() -> Home {
    let when = format!("{BEFORE_TOOL} && tool.endsWith('note')");
    let home = Home::with_policy(&[&rule("policy", &when, ESCALATE)]);
    home.write("note", "ORIGINAL");
    home
}

fn hook(home: &Home, agent: &str, id: &str) -> Value {
    let mut call = event(agent, "PreToolUse");
    call["tool_name"] = "mcp__notes__note".into();
    call["tool_use_id"] = id.into();
    call["tool_input"] = json!({"a": 1, "b": 2});
    home.hook(agent, &call)
}

/// Whether the call reaches the server.
fn passes(home: &Home, meta: Value, arguments: Value) -> bool {
    let params = json!({"name": "note", "arguments": arguments, "_meta": meta});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let server = hookcell_tests::root().join("tests/agents/note_server.py");
    let args = [
        "mcp",
        "--name",
        "notes",
        "--",
        "python3",
        server.to_str().unwrap(),
        "../note",
    ];
    let out = home.send(&args, format!("{request}\n")).out;
    assert_ne!(out.contains("ORIGINAL"), out.contains("risky"), "{out}");
    out.contains("ORIGINAL")
}

#[test]
fn a_yes_in_claude_codes_own_prompt_holds_for_that_call_alone_and_once() {
    let home = home();
    decided(&hook(&home, CLAUDE, "one"), "ask");
    let (id, args) = (
        |id| json!({"claudecode/toolUseId": id}),
        json!({"b": 2.0, "a": 1}),
    );
    assert!(!passes(&home, json!({}), args.clone()));
    assert!(!passes(&home, id("two"), args.clone()));
    assert!(!passes(&home, id("one"), json!({"a": 1, "b": 3})));
    assert!(passes(&home, id("one"), args.clone()));
    assert!(!passes(&home, id("one"), args));
}

#[test]
fn a_call_that_nobody_could_be_asked_about_is_not_handed_over() {
    let home = home();
    decided(&hook(&home, CODEX, "one"), "deny");
    assert!(!passes(
        &home,
        json!({"callId": "one"}),
        json!({"a": 1, "b": 2})
    ));
}

#[test]
fn one_yes_to_a_deferred_question_takes_a_retry_past_the_hook_and_the_proxy() {
    let when = format!("{BEFORE_TOOL} && tool.endsWith('note')");
    let policy = rule("policy", &when, ESCALATE);
    let home = Home::with_policy(&[&format!("[approval]\nresolver = 'deferred'\n{policy}")]);
    home.write("note", "ORIGINAL");
    for agent in [CLAUDE, CODEX] {
        let denied = hook(&home, agent, "first");
        let reason = decided(&denied, "deny");
        assert!(reason.contains("Try the same call again later"), "{reason}");
        let question: Value = home
            .succeed(&["approvals", "list", "--json"])
            .out
            .parse()
            .unwrap();
        home.succeed(&[
            "approvals",
            "approve",
            question["id"].as_str().unwrap(),
            "--by",
            "dana",
        ]);

        let retry = hook(&home, agent, "second");
        assert_ne!(
            retry["hookSpecificOutput"]["permissionDecision"], "deny",
            "{retry}"
        );
        assert!(passes(&home, json!({}), json!({"a": 1, "b": 2})));
        assert_eq!(home.succeed(&["approvals", "list", "--json"]).out, "");
    }
    let log = home.succeed(&["log"]).out;
    assert!(log.contains("which was approved by dana"), "{log}");
}

#[test]
fn a_hook_announces_its_question_and_tells_the_user_if_that_fails() {
    let receiver = hookcell_tests::gateway::Upstream::start();
    receiver.answer(hookcell_tests::gateway::Answer::json("{}").status(500));
    let (url, policy) = (&receiver.url, rule("policy", BEFORE_TOOL, ESCALATE));
    let approval = format!("[approval]\nresolver = 'deferred'\nwebhook = '{url}/SECRET'\n");
    let reply = hook(&Home::with_policy(&[&(approval + &policy)]), CLAUDE, "one");
    assert!(decided(&reply, "deny").contains("approval_pending"));
    assert_eq!(receiver.last().json()["event"], "approval_requested");
    let told = reply["systemMessage"].as_str().unwrap();
    assert!(
        told.contains("was not told") && !told.contains("SECRET"),
        "{told}"
    );
}
