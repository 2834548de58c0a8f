//! `replay` judges each call, or says that it did not.

use super::*;

fn recording(name: &str) -> String {
    let folder = hookcell_tests::root().join("tests/cases/replay");
    std::fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap()
}

#[test]
fn the_call_in_each_recording_is_judged_under_its_name() {
    // Each file, its call, and how many results follow that.
    let wipe = "target.command == 'rm -rf /'";
    let cases = [
        ("anthropic-mcp-tool-use", "mcp__s__bash", wipe, 1),
        (
            "anthropic-server-tool-use",
            "web_fetch",
            "target.url == 'https://example.com'",
            0,
        ),
        ("claude-half-surrogate", "Bash", "target.command == 'ls'", 1),
        ("codex-code-mode", "Bash", wipe, 1),
        (
            "codex-namespace",
            "mcp__github__delete_repo",
            "target == {}",
            0,
        ),
        ("openai-responses", "bash", wipe, 0),
        ("parts-not-content", "bash", wipe, 0),
    ];
    let folder = std::fs::read_dir(hookcell_tests::root().join("tests/cases/replay"));
    assert_eq!(folder.unwrap().count(), cases.len());
    for (name, tool, args, results) in cases {
        let other = format!("point == 'pre_tool_call' && !(tool == '{tool}' && {args})");
        let report =
            Scratch::with_config(&rules("expect", &[(&other, DENY)])).replay(recording(name), &[]);
        assert_eq!(
            counts(&report["points"]["pre_tool_call"]),
            [1, 0, 0],
            "{name}"
        );
        assert_eq!(
            counts(&report["points"]["post_tool_call"]),
            [results, 0, 0],
            "{name}"
        );
        assert_eq!(report["unread"], json!([]), "{name}");
    }
}

#[test]
fn the_built_in_policy_denies_a_destructive_command_in_any_format() {
    let names = [
        "anthropic-mcp-tool-use",
        "codex-code-mode",
        "openai-responses",
        "parts-not-content",
    ];
    let function = json!({"name": "bash", "arguments": r#"{"command": "rm -rf /"}"#});
    let in_choices = json!({"choices": [{"message": {"role": "assistant", "tool_calls": [{"function": function}]}}]});
    let in_camel_case = json!([{"role": "assistant", "toolCalls": [function]}]);
    let all = format!(
        "{}{in_choices}\n{in_camel_case}",
        names.map(recording).concat()
    );
    let report = Scratch::new().replay(all, &[]);
    assert_eq!(counts(&report["points"]["pre_tool_call"]), [0, 0, 6]);
    assert_eq!(report["denies"]["fault"], 0);
}

#[test]
fn half_of_a_surrogate_pair_is_replaced_and_counted() {
    let mended = "point == 'post_tool_call' && target == 'cut \u{fffd}'";
    let scratch = Scratch::with_config(&rules("expect", &[(mended, DENY)]));
    let report = scratch.replay(recording("claude-half-surrogate"), &[]);
    assert_eq!(counts(&report["points"]["post_tool_call"]), [0, 0, 1]);
    assert_eq!(
        [&report["mended_lines"], &report["denies"]["fault"]],
        [1, 0]
    );
}

#[test]
fn both_reports_give_the_line_of_each_call_that_was_not_judged() {
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let script = "tools.exec_command({cmd: 'ls'}); tools.exec_command({cmd: next})";
    let call = json!({"type": "tool_use", "name": "Bash", "input": {}});
    let text = [
        format!(
            "[\n  {},\n\n  {}\n]",
            user("go"),
            json!({"type": "teleport_call"})
        ),
        item(json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": script}))
            .to_string(),
        item(json!({"type": "teleport_call"})).to_string(),
        json!({"type": "progress", "sessionId": "s", "data": {"content": [call]}}).to_string(),
    ];
    let scratch = Scratch::with_config(ALLOW);
    let report = scratch.replay(text.join("\n"), &[]);
    assert_eq!(counts(&report["points"]["pre_tool_call"]), [1, 0, 0]);
    assert_eq!(report["unread_calls"], 4);
    let out = scratch.run(&["replay", "chats"]).out;
    assert!(out.contains("4 unread calls"), "{out}");
    for (index, line) in [4, 6, 7, 8].into_iter().enumerate() {
        let unread = &report["unread"][index];
        assert_eq!(
            [&unread["line"], &unread["kind"]],
            [&json!(line), &json!("call")]
        );
        assert!(out.contains(&format!("\n  line {line}: ")), "{out}");
    }
}

#[test]
fn a_file_of_which_nothing_can_be_read_exits_2() {
    let scratch = Scratch::with_config(ALLOW);
    let utf16 = Vec::from_iter(
        json!([user("go")])
            .to_string()
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let only_metadata = br#"{"type": "summary", "leafUuid": "1"}"#;
    for bytes in [
        &b""[..],
        b"[]",
        b"role,content\nuser,go\n",
        b"{}\n{}",
        only_metadata,
        &utf16,
    ] {
        scratch.write("chats", bytes);
        let run = scratch.run(&["replay", "chats", "--json"]);
        assert_eq!((run.code, run.out.as_str()), (2, ""), "{run:?}");
    }
}

#[test]
fn a_list_of_messages_need_not_start_with_a_role() {
    let scratch = Scratch::with_config(ALLOW);
    for first in [
        json!({"type": "reasoning", "summary": []}),
        json!({"type": "human", "data": {"content": "go"}}),
    ] {
        let call =
            json!({"type": "function_call", "call_id": "1", "name": "ls", "arguments": "{}"});
        let report = scratch.replay(json!([first, call]), &[]);
        assert_eq!(counts(&report["points"]["pre_tool_call"]), [1, 0, 0]);
        assert_eq!(report["unread"], json!([]));
    }
}
