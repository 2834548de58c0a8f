//! `replay` on the session files of coding agents.

use super::formats::assert_contexts;
use super::*;

const PATCH: &str = "*** Begin Patch\n*** Add File: .env\n+a\n*** End Patch\n";

fn joined(entries: &[Value]) -> String {
    entries.iter().map(|entry| format!("{entry}\n")).collect()
}

fn claude_code(session: &str) -> String {
    let entry = |role: &str, content: Value, more: Value| {
        let mut entry = json!({"type": role, "sessionId": session, "cwd": "/srv/app", "message": {"role": role, "content": content}});
        let members = entry.as_object_mut().unwrap();
        members.extend(more.as_object().cloned().unwrap_or_default());
        entry
    };
    let said = |text: &str| {
        entry(
            "assistant",
            json!([{"type": "text", "text": text}]),
            json!({}),
        )
    };
    let call = |id: &str, name: &str, input: Value| {
        entry(
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
            json!({}),
        )
    };
    let result = |id: &str, text: &str, is_error: bool, own: Value| {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error});
        entry("user", json!([block]), json!({"toolUseResult": own}))
    };
    joined(&[
        json!({"type": "summary", "summary": "Earlier work", "leafUuid": "1"}),
        json!({"type": "queue-operation", "operation": "enqueue", "sessionId": session}),
        entry("user", json!("A caveat"), json!({"isMeta": true})),
        entry("user", json!("Go"), json!({})),
        entry(
            "assistant",
            json!([{"type": "thinking", "thinking": "Hm"}]),
            json!({}),
        ),
        said("I will look."),
        call("1", "Bash", json!({"command": "ls"})),
        result("1", "a", false, json!({"stdout": "a"})),
        call("2", "Write", json!({"file_path": ".env"})),
        result("2", "No", true, json!("Error: No")),
        said("Done."),
        entry(
            "user",
            json!("A subagent's task"),
            json!({"isSidechain": true}),
        ),
    ])
}

fn codex(session: &str) -> String {
    let entry = |kind: &str, payload: Value| json!({"type": kind, "payload": payload});
    let item = |payload| entry("response_item", payload);
    let message = |role: &str, kind: &str, text: &str| {
        item(json!({"type": "message", "role": role, "content": [{"type": kind, "text": text}]}))
    };
    let prompt = json!({"type": "UserMessage", "content": [{"type": "text", "text": "Go"}]});
    joined(&[
        entry("session_meta", json!({"id": session, "cwd": "/srv"})),
        message("user", "input_text", "<environment_context>"),
        entry("turn_context", json!({"cwd": "/srv/app"})),
        message("user", "input_text", "Go"),
        entry(
            "event_msg",
            json!({"type": "item_completed", "item": prompt}),
        ),
        message("assistant", "output_text", "I will look."),
        item(
            json!({"type": "function_call", "name": "exec_command", "arguments": r#"{"cmd": "ls", "tty": true}"#, "call_id": "1"}),
        ),
        item(json!({"type": "function_call_output", "call_id": "1", "output": "a"})),
        item(
            json!({"type": "custom_tool_call", "name": "apply_patch", "input": PATCH, "call_id": "2"}),
        ),
        item(json!({"type": "custom_tool_call_output", "call_id": "2", "output": "No"})),
        message("assistant", "output_text", "Done."),
        entry("event_msg", json!({"type": "token_count"})),
    ])
}

#[test]
fn a_transcript_gives_the_steps_that_hooks_see() {
    let steps = |listing: Value, write: Value| {
        json!([
            ["agent_startup", {"tools_registered": []}],
            ["input", user("Go")],
            ["pre_tool_call", {"command": "ls"}],
            ["post_tool_call", listing],
            ["pre_tool_call", write],
            ["post_tool_call", "No"],
            ["output", {"content": "Done."}],
            ["agent_shutdown", {"reason": "completed"}],
        ])
    };
    let expected = steps(json!({"stdout": "a"}), json!({"file_path": ".env"}));
    assert_contexts(claude_code("a") + &claude_code("b"), 2, &expected);
    let expected = steps(json!("a"), json!({"command": PATCH}));
    assert_contexts(codex("a") + &codex("b"), 2, &expected);
}

#[test]
fn one_rule_reads_both_agents_and_the_report_names_the_line() {
    let writes = "point == 'pre_tool_call' && context.extensions.hookcell.cwd == '/srv/app' && \
                  context.extensions.hookcell.tool.files.exists(file, file.path == '.env')";
    let scratch = Scratch::with_config(&rules("files", &[(writes, DENY)]));
    let history = claude_code("a") + "{\"type\": \"unheard-of\"}\n" + &codex("b");
    let report = scratch.replay(history, &[]);
    assert_eq!(counts(&report["points"]["pre_tool_call"]), [2, 0, 2]);
    assert_eq!(report["bad_lines"], 1);
    let places = json!([
        {"line": 9, "conversation": "a", "tool": "Write"},
        {"line": 22, "conversation": "b", "tool": "apply_patch"},
    ]);
    assert_eq!(report["reasons"][0]["places"], places);
}
