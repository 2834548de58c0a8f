//! Entries of `~/.copilot/session-state/*/events.jsonl`: a `type` such as `user.message`, and its `data`.

use hookcell::{Json, JsonRef};

use super::arguments;
use super::event::is_failed_command;
use crate::models::call::{Call, ToolResult};
use crate::models::fields::{content, flag, member, text};
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;
use crate::replay::transcript::entry::{TranscriptEntry, TranscriptEvent, TranscriptFormat};

pub const FORMAT: TranscriptFormat = TranscriptFormat { recognises, read };

fn recognises(entry: JsonRef<'_>) -> bool {
    let has = |key| entry.get(key).is_some();
    ["type", "data", "id", "parentId"].into_iter().all(has)
}

fn read<'a>(
    line: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Result<TranscriptEntry, FormatError> {
    let data = line.get("data").ok_or(FormatError::Missing("data"))?;
    // What the agent and a subagent tell each other is judged as the call of `task`.
    let is_spoken = member(line, "agentId").is_none();
    let mut entry = TranscriptEntry::default();
    match text(line, "type").unwrap_or_default().as_str() {
        "session.start" | "session.resume" => {
            entry.session = text(data, "sessionId");
            entry.cwd = data.get("context").and_then(|context| text(context, "cwd"));
        }
        "session.context_changed" => entry.cwd = text(data, "cwd"),
        "user.message" if is_spoken => {
            let prompt = content(data.get("content"));
            entry.events.push(TranscriptEvent::Prompt(prompt));
        }
        "assistant.message" => {
            let requests = data
                .get("toolRequests")
                .into_iter()
                .flat_map(JsonRef::items);
            for request in requests {
                let call = call(request).ok_or(FormatError::Missing("name"))?;
                entry.events.push(TranscriptEvent::Call(call));
            }
            if is_spoken && entry.events.is_empty() {
                let answer = text(data, "content").map(|text| Json::from(text.as_str()));
                entry.events.extend(answer.map(TranscriptEvent::Text));
            }
        }
        "tool.execution_complete" => entry.events = results(data),
        // These repeat the calls of the message before.
        "tool.execution_start" | "hook.start" | "hook.end" | "permission.requested" => {}
        _ => return Ok(entry),
    }
    coverage.mark_read(line);
    Ok(entry)
}

fn call(request: JsonRef<'_>) -> Option<Call> {
    let args = request.get("arguments");
    let call = Call::new(text(request, "toolCallId"), text(request, "name")?, args);
    Some(match args.and_then(JsonRef::as_str) {
        Some(text) => {
            let object = arguments::object_of(&call.name, &text);
            call.with_args(object)
        }
        None => call,
    })
}

/// What the model got, after what the user was shown, which no hook has masked.
fn results(data: JsonRef<'_>) -> Vec<TranscriptEvent> {
    let part = |outer, inner| data.get(outer).and_then(|outer| member(outer, inner));
    // No hook sees a result of a call that was denied.
    if part("error", "code").and_then(JsonRef::as_str).as_deref() == Some("denied") {
        return Vec::new();
    }
    let result = |value: JsonRef<'_>| ToolResult {
        id: text(data, "toolCallId").unwrap_or_default(),
        value: value.to_json(),
        is_error: !flag(data, "success") || value.as_str().is_some_and(|it| is_failed_command(&it)),
    };
    let shown = part("result", "detailedContent").map(result);
    let sent = part("result", "content").or_else(|| part("error", "message"));
    let sent = sent.map(result).map(TranscriptEvent::Result);
    Vec::from_iter(shown.map(TranscriptEvent::Printed).into_iter().chain(sent))
}
