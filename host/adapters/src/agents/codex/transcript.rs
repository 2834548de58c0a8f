//! Entries of `~/.codex/sessions/**/rollout-*.jsonl`, which wrap items of the Responses API.

use hookcell::{Json, JsonRef};

use crate::models::call::{Call, ToolEvent, ToolResult, call_id, number_parts, one_argument};
use crate::models::fields::{content, text};
use crate::models::responses::code_mode::calls_in_script;
use crate::models::responses::items::read_item;
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;
use crate::replay::transcript::entry::{TranscriptEntry, TranscriptEvent, TranscriptFormat};

pub const FORMAT: TranscriptFormat = TranscriptFormat { recognises, read };

fn recognises(entry: JsonRef<'_>) -> bool {
    entry.get("type").is_some() && entry.get("payload").is_some()
}

fn read<'a>(
    line: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Result<TranscriptEntry, FormatError> {
    let payload = line.get("payload").ok_or(FormatError::Missing("payload"))?;
    let mut entry = TranscriptEntry::default();
    match text(line, "type").as_deref() {
        Some("session_meta") => {
            (entry.session, entry.cwd) = (text(payload, "id"), text(payload, "cwd"))
        }
        Some("turn_context") => entry.cwd = text(payload, "cwd"),
        // These repeat the calls of the response items, for the screen or after a compaction.
        Some("event_msg" | "compacted") => {
            entry
                .events
                .extend(prompt(payload).map(TranscriptEvent::Prompt));
            entry
                .events
                .extend(printed(payload).map(TranscriptEvent::Printed));
        }
        Some("response_item") => match response_item(payload, coverage) {
            Some(events) => entry.events = events,
            None => return Ok(entry),
        },
        _ => return Ok(entry),
    }
    coverage.mark_read(line);
    Ok(entry)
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

fn printed(event: JsonRef<'_>) -> Option<ToolResult> {
    let (command, id) = match text(event, "type")?.as_str() {
        "item_completed" => (event.get("item")?, "id"),
        "exec_command_end" => (event, "call_id"),
        _ => return None,
    };
    Some(ToolResult {
        id: text(command, id)?,
        value: command.get("aggregated_output")?.to_json(),
        is_error: false,
    })
}

/// `None` for an item that is no step, or is unknown.
fn response_item<'a>(
    item: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Option<Vec<TranscriptEvent>> {
    let kind = text(item, "type")?;
    if kind == "message" && text(item, "role")? == "assistant" {
        return Some(vec![TranscriptEvent::Text(content(item.get("content")))]);
    }
    let is_code_mode = kind == "custom_tool_call" && text(item, "name")? == "exec";
    let events = match is_code_mode {
        true => script_calls(item, coverage)?,
        false => read_item(item)?,
    };
    let convert = |event| match event {
        ToolEvent::Call(call) => TranscriptEvent::Call(as_hooks_see_it(call)),
        ToolEvent::Result(result) => TranscriptEvent::Result(result),
    };
    Some(events.into_iter().map(convert).collect())
}

/// In code mode the model writes a script, and hooks get each call that the script makes.
fn script_calls<'a>(item: JsonRef<'a>, coverage: &mut Coverage<'a>) -> Option<Vec<ToolEvent>> {
    let mut calls = Vec::new();
    for found in calls_in_script(&text(item, "input")?) {
        match found {
            Some((name, args)) => calls.push(Call::new(call_id(item), name, None).with_args(args)),
            None => coverage.skip_call(item, FormatError::ComputedCall),
        }
    }
    number_parts(&mut calls);
    Some(calls.into_iter().map(ToolEvent::Call).collect())
}

/// Codex tells its hooks of each shell tool as `Bash`, and gives a command or a patch as `command`.
fn as_hooks_see_it(mut call: Call) -> Call {
    let (name, key) = match call.name.as_str() {
        "exec_command" => ("Bash", "cmd"),
        "shell" | "shell_command" => ("Bash", "command"),
        "apply_patch" => ("apply_patch", "input"),
        _ => return call,
    };
    if let Some(command) = call.args.get(key) {
        call.args = one_argument("command", command);
        call.name = name.to_owned();
    }
    call
}
