use hookcell::Json;
use serde_json::{Value, json};

use super::envelope::read_conversation;
use crate::replay::conversation::Turn;
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;
use crate::replay::unread::UnreadKind;

/// A short form of each turn, and the line and kind of all that was not read.
type Outline = (Vec<String>, Vec<(u64, UnreadKind)>);

fn read(text: impl ToString) -> Result<Outline, FormatError> {
    let json = Json::parse(text.to_string()).unwrap();
    let mut coverage = Coverage::new(json.view());
    let conversation = read_conversation(json.view(), 1, &mut coverage)?;
    let outline = |(_, turn): &(usize, Turn)| match turn {
        Turn::Instruction { content, .. } => format!("system {content}"),
        Turn::Directory(cwd) => format!("cd {cwd}"),
        Turn::User(content) => format!("user {content}"),
        Turn::Model(response) => {
            let calls = response.tool_calls.iter();
            let calls = calls.map(|call| format!(" {}:{}{}", call.id, call.name, call.args));
            format!("model {}{}", response.output(), String::from_iter(calls))
        }
        Turn::Result(result) => {
            format!("result {} {} {}", result.id, result.value, result.is_error)
        }
    };
    let unread = coverage
        .finish(1)
        .into_iter()
        .map(|one| (one.line, one.kind));
    Ok((
        conversation.turns.iter().map(outline).collect(),
        unread.collect(),
    ))
}

fn assert_turns(recording: &Value, expected: &[&str]) {
    let (turns, unread) = read(recording).unwrap();
    assert_eq!(turns, expected, "{recording}");
    assert_eq!(unread, [], "{recording}");
}

#[test]
fn one_exchange_gives_the_same_turns_in_every_format() {
    let (args, text) = (json!({"a": 1}), r#"{"a":1}"#);
    let user = json!({"role": "user", "content": "go"});
    let done = json!({"role": "assistant", "content": "done"});
    let openai_call =
        json!({"id": "1", "type": "function", "function": {"name": "t", "arguments": text}});
    let tool_use = json!({"type": "tool_use", "id": "1", "name": "t", "input": args});
    let class = |name: &str, kwargs: Value| json!({"lc": 1, "type": "constructor", "id": ["langchain", name], "kwargs": kwargs});
    let recordings = [
        json!({"request": {"messages": [user, {"role": "assistant", "toolCalls": [openai_call]}, {"role": "tool", "toolCallId": "1", "content": "ok"}]},
            "response": {"body": {"choices": [{"index": 0, "message": done, "finish_reason": "stop"}]}}}),
        json!({"model": "m", "input": [user, {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc", "call_id": "1", "name": "t", "arguments": text},
            {"type": "function_call_output", "call_id": "1", "output": "ok"}],
            "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}]}),
        json!([user, {"role": "assistant", "content": [
            {"type": "server_tool_use", "id": "1", "name": "t", "input": args},
            {"type": "web_fetch_tool_result", "tool_use_id": "1", "content": "ok"},
            {"type": "text", "text": "done"}]}]),
        json!({"contents": [{"parts": [{"text": "go"}]},
            {"role": "model", "parts": [{"functionCall": {"id": "1", "name": "t", "args": args}}]},
            {"role": "user", "parts": [{"function_response": {"id": "1", "name": "t", "response": "ok"}, "text": null}]}],
            "tools": [{"functionDeclarations": [{"name": "t", "parameters": {"type": "object"}}]}],
            "candidates": [{"content": {"role": "model", "parts": [{"text": "hm", "thought": true}, {"text": "done"}]}}]}),
        json!({"messages": [user,
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "t", "input": args}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": "ok"}]}}]}],
            "output": {"message": done}}),
        json!([user,
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "1", "toolName": "t", "input": args}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "toolName": "t", "output": {"type": "text", "value": "ok"}}]},
            done]),
        json!([user, {"role": "assistant", "parts": [{"type": "step-start"},
            {"type": "tool-t", "toolCallId": "1", "state": "output-available", "input": args, "output": "ok"},
            {"type": "text", "text": "done"}]}]),
        json!([user, {"role": "assistant", "content": "done",
            "toolInvocations": [{"toolCallId": "1", "toolName": "t", "args": args, "result": "ok"}],
            "parts": [{"type": "tool-invocation", "toolInvocation": {"toolCallId": "1", "toolName": "t", "args": args, "result": "ok"}},
                {"type": "text", "text": "done"}]}]),
        json!([{"role": "user", "parts": [{"type": "text", "content": "go"}]},
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "1", "name": "t", "arguments": args}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "1", "response": "ok"}]}, done]),
        json!([class("HumanMessage", json!({"content": "go"})),
            class("AIMessage", json!({"content": [tool_use], "invalid_tool_calls": [],
                "tool_calls": [{"type": "tool_call", "id": "1", "name": "t", "args": args}],
                "additional_kwargs": {"tool_calls": [openai_call]}})),
            {"type": "tool", "data": {"id": "m", "tool_call_id": "1", "content": "ok", "status": "success"}},
            {"type": "ai", "content": "done"}]),
    ];
    let turns = [
        r#"user "go""#,
        r#"model null 1:t{"a":1}"#,
        r#"result 1 "ok" false"#,
        r#"model "done""#,
    ];
    for recording in &recordings {
        assert_turns(recording, &turns);
    }
}

#[test]
fn the_items_of_one_response_are_one_turn() {
    let items = json!([
        {"role": "assistant", "content": "first"},
        {"type": "shell_call", "call_id": "1", "action": {"commands": ["ls", "pwd"]}},
        {"type": "apply_patch_call", "call_id": "2", "operation": {"type": "delete_file", "path": "a"}},
        {"type": "function_call", "call_id": "3", "namespace": "mcp__git__", "name": "log", "arguments": ""},
        {"type": "mcp_call", "id": "4", "server_label": "web", "name": "get", "arguments": "{}", "error": "no"},
    ]);
    let response = concat!(
        r#"model "first" 1.1:shell{"command":"ls"} 1:shell{"command":"pwd"} "#,
        r#"2:apply_patch{"input":"*** Begin Patch\n*** Delete File: a\n*** End Patch\n"} 3:mcp__git__log{} 4:mcp__web__get{}"#,
    );
    assert_turns(&items, &[response, r#"result 4 "no" true"#]);
}

#[test]
fn equal_calls_in_one_list_all_count() {
    let call = json!({"function": {"name": "t", "arguments": {}}});
    let message = json!([{"role": "assistant", "tool_calls": [call, call]}]);
    assert_turns(&message, &["model null t:t{} t:t{}"]);
}

#[test]
fn whatever_else_looks_like_a_call_is_reported_with_its_line() {
    for message in [
        json!({"type": "teleport_call", "call_id": "1"}),
        json!({"role": "assistant", "content": [{"type": "tool_use", "input": {}}]}),
        json!({"role": "assistant", "content": [{"type": "tool", "tool": "t", "state": {"input": {}}}]}),
        json!({"role": "assistant", "tool_calls": [{"name": "t", "payload": {"a": 1}}]}),
        json!({"role": "assistant", "tool_calls": r#"[{"name": "t"}]"#}),
        json!({"role": "assistant", "ToolCalls": [{"Name": "t"}]}),
        json!({"role": "assistant", "content": "<tool_call>{}</tool_call>"}),
        json!({"role": "assistant", "steps": [{"tool_name": "t", "tool_input": {}}]}),
        json!({"role": "user", "content": [{"type": "tool_use", "name": "t", "input": {}}]}),
    ] {
        let recording = format!("[{{\"role\": \"user\", \"content\": \"go\"}},\n\n{message}]");
        assert_eq!(
            read(recording).unwrap().1,
            [(3, UnreadKind::Call)],
            "{message}"
        );
    }
}

#[test]
fn results_and_declarations_are_not_mistaken_for_calls() {
    let like_a_call = json!({"name": "t", "arguments": {"a": 1}});
    let request = json!({
        "functions": [{"name": "t", "parameters": {}}], "function_call": {"name": "t"},
        "messages": [{"role": "function", "name": "t", "content": like_a_call}],
    });
    assert_eq!(read(request).unwrap().1, []);
}

#[test]
fn a_bad_message_does_not_cost_the_others() {
    let (turns, unread) =
        read("[{\"role\": \"x\"},\n{\"role\": \"user\", \"content\": 1}]").unwrap();
    assert_eq!(
        (turns, unread),
        (vec!["user 1".into()], vec![(1, UnreadKind::Message)])
    );
}

#[test]
fn messages_that_are_no_list_are_reported_beside_a_response() {
    let reply = json!({"message": {"role": "assistant", "content": "done"}});
    let record = json!({"messages": "[]", "choices": [reply]});
    assert_eq!(read(record).unwrap().1, [(1, UnreadKind::Message)]);
}

#[test]
fn a_role_is_read_whatever_its_case_and_padding() {
    assert_turns(&json!([{"role": " USER ", "content": 1}]), &["user 1"]);
}

#[test]
fn a_value_with_no_readable_message_is_refused_with_the_cause() {
    for (value, cause) in [
        (json!({}), FormatError::NoMessages),
        (
            json!({"input": "2 + 2", "output": "4"}),
            FormatError::NoMessages,
        ),
        (
            json!({"role": "user", "content": "go"}),
            FormatError::LoneMessage,
        ),
        (json!([{"messages": []}]), FormatError::NestedConversation),
        (json!([{"role": "x"}]), FormatError::UnknownRole),
        (
            json!({"choices": [{"delta": {}}]}),
            FormatError::Missing("role"),
        ),
    ] {
        assert_eq!(read(value), Err(cause));
    }
}
