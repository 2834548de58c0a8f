//! Entries of `~/.codex/sessions/**/rollout-*.jsonl`, which wrap items of the Responses API.

use anyhow::{Context, Result};
use hookcell::{Json, JsonRef};
use serde_json::json;

use super::{Deed, Said};
use crate::replay::conversation::{Call, content, text};

pub fn read(entry: JsonRef<'_>) -> Result<Said> {
    let payload = entry.get("payload").context("it has no \"payload\"")?;
    let mut said = Said::default();
    match text(entry, "type").as_deref() {
        Some("session_meta") => {
            (said.session, said.cwd) = (text(payload, "id"), text(payload, "cwd"));
        }
        Some("turn_context") => said.cwd = text(payload, "cwd"),
        Some("event_msg") => said.deeds.extend(prompt(payload).map(Deed::Prompt)),
        Some("response_item") => said.deeds.extend(item(payload)?),
        _ => {}
    }
    Ok(said)
}

/// Items with the user's role also hold what Codex adds, so a prompt is taken from its event.
fn prompt(event: JsonRef<'_>) -> Option<Json> {
    match text(event, "type")?.as_str() {
        "user_message" => Some(content(event.get("message"))),
        "item_completed" => {
            let item = event.get("item")?;
            (text(item, "type")? == "UserMessage").then(|| content(item.get("content")))
        }
        _ => None,
    }
}

fn item(item: JsonRef<'_>) -> Result<Option<Deed>> {
    let id = text(item, "call_id");
    let name = || text(item, "name").context("a tool call has no \"name\"");
    let call = match text(item, "type").as_deref() {
        Some("message") if text(item, "role").as_deref() == Some("assistant") => {
            return Ok(Some(Deed::Text(content(item.get("content")))));
        }
        Some("function_call_output" | "custom_tool_call_output") => {
            return Ok(Some(Deed::Result {
                id: id.unwrap_or_default(),
                value: content(item.get("output")),
                is_error: false,
            }));
        }
        Some("function_call") => Call::new(id, name()?, item.get("arguments")),
        Some("local_shell_call") => Call::new(id, "shell".to_owned(), item.get("action")),
        // Its input is free text, such as a patch.
        Some("custom_tool_call") => Call::new(id, name()?, None).with_args(command(item, "input")),
        _ => return Ok(None),
    };
    Ok(Some(Deed::Call(as_hooks_see_it(call))))
}

/// Hooks get each of Codex's shell tools as `Bash`, with only its command.
fn as_hooks_see_it(mut call: Call) -> Call {
    let key = match call.name.as_str() {
        "exec_command" => "cmd",
        "shell" | "shell_command" => "command",
        _ => return call,
    };
    if call.args.get(key).is_some() {
        call.args = command(call.args.view(), key);
        call.name = "Bash".to_owned();
    }
    call
}

fn command(from: JsonRef<'_>, key: &str) -> Json {
    Json::of(&json!({"command": from.get(key)})).expect("it was nested deeper in its entry")
}
