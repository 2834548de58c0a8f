//! What is judged: real text, with line breaks, quotes and characters beyond ASCII.

use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

use hookcell::{Agent, Step};
use hookcell_tests::plugins::files;
use serde_json::{Value, json};

pub const KB: usize = 1000;
pub const MB: usize = 1000 * KB;

/// A megabyte of what a coding agent's tools return: this project's documents, sources and lock file.
pub static TEXT: LazyLock<String> = LazyLock::new(|| {
    let parts = [
        "docs",
        "Cargo.lock",
        "host/core/src",
        "host/runtime/src",
        "host/cli/src",
    ];
    let all = parts
        .iter()
        .flat_map(|part| files(&hookcell_tests::root().join(part), &["images"]));
    let mut text: String = all.map(|file| fs::read_to_string(file).unwrap()).collect();
    text = text.repeat(MB / text.len() + 1);
    text.truncate(text.floor_char_boundary(MB));
    text
});

pub fn bytes(step: Step, session: &str, sequence: usize) -> Vec<u8> {
    let context = step.into_context(&Agent::default(), session, sequence as u64, usize::MAX);
    context.unwrap().json().text().into()
}

/// Different tool calls of one session, each a context of at least `size` bytes and little more.
pub fn calls(session: &str, size: usize) -> Vec<Vec<u8>> {
    let call = |index: usize| {
        let command = format!("grep -n \"café ☕\" notes/{index}.md |\n head");
        let with = |files: &[Value]| {
            let args = json!({"command": command, "timeout": 30, "files": files});
            bytes(Step::pre_tool_call("call-1", "Bash", args), session, index)
        };
        // A context holds its target twice.
        let mut room = size.saturating_sub(with(&[]).len()) / 2;
        let (mut files, mut rest) = (Vec::new(), &TEXT[TEXT.floor_char_boundary(index * 997)..]);
        while room > 0 {
            let (content, after) = rest.split_at(rest.ceil_char_boundary(room.min(2 * KB)));
            let file = json!({"path": format!("src/{}.rs", files.len()), "content": content});
            (room, rest) = (room.saturating_sub(file.to_string().len()), after);
            files.push(file);
        }
        with(&files)
    };
    (0..(32 * MB / size).min(256)).map(call).collect()
}

/// The contexts of every step in airline.jsonl.
pub fn airline() -> Option<Vec<Vec<u8>>> {
    let text = fs::read_to_string(hookcell_tests::data("traces/airline.jsonl")?).unwrap();
    let mut contexts = Vec::new();
    for line in text.lines() {
        let conversation: Value = serde_json::from_str(line).unwrap();
        let steps = steps(conversation["messages"].as_array().unwrap());
        let session = conversation["id"].as_str().unwrap();
        contexts.extend(
            (0..)
                .zip(steps)
                .map(|(sequence, step)| bytes(step, session, sequence)),
        );
    }
    Some(contexts)
}

fn steps(messages: &[Value]) -> Vec<Step> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (mut steps, mut open) = (vec![Step::agent_startup([""; 0])], HashMap::new());
    for (index, message) in messages.iter().enumerate() {
        let content = &message["content"];
        match message["role"].as_str().unwrap() {
            "user" => steps.push(Step::input(content)),
            "assistant" => {
                let read = |call: &Value| {
                    let args: Value =
                        serde_json::from_str(&text(&call["function"]["arguments"])).unwrap();
                    json!({"id": call["id"], "name": call["function"]["name"], "args": args})
                };
                let calls = Vec::from_iter(
                    message["tool_calls"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(read),
                );
                steps.push(Step::pre_model_call("model", &messages[..index]));
                steps.push(Step::post_model_call("model", content, &calls, "stop"));
                steps.extend(calls.is_empty().then(|| Step::output(content)));
                for call in calls {
                    steps.push(Step::pre_tool_call(
                        &text(&call["id"]),
                        &text(&call["name"]),
                        &call["args"],
                    ));
                    open.insert(text(&call["id"]), call);
                }
            }
            "tool" => {
                let id = text(&message["tool_call_id"]);
                let call = &open[&id];
                steps.push(Step::post_tool_call(
                    &id,
                    &text(&call["name"]),
                    &call["args"],
                    content,
                    false,
                ));
            }
            _ => {}
        }
    }
    steps.push(Step::agent_shutdown("completed"));
    steps
}
