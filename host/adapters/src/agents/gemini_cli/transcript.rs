//! Entries of `~/.gemini/tmp/*/chats/session-*.jsonl`.
//!
//! The first names the session. A message of the model is written again whenever one of its calls
//! moves on. Results come in the user's next message.

use hookcell::{Json, JsonRef};

use super::reply::{OUTPUT_FOLLOWS, TOOL_RAN};
use crate::models::call::{Call, ToolResult};
use crate::models::fields::text;
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;
use crate::replay::transcript::entry::{TranscriptEntry, TranscriptEvent, TranscriptFormat};

pub const FORMAT: TranscriptFormat = TranscriptFormat { recognises, read };

/// Starts the message in which Gemini CLI describes the workspace to its model.
const SESSION_CONTEXT: &str = "<session_context>";
/// Starts the error of a call that a hook kept from running.
const NEVER_RAN: &str = "Tool execution blocked: ";

fn recognises(entry: JsonRef<'_>) -> bool {
    let has = |key| entry.get(key).is_some();
    let is_message = matches!(
        text(entry, "type").as_deref(),
        Some("user" | "gemini" | "info" | "warning" | "error")
    );
    (is_message && ["id", "timestamp", "content"].into_iter().all(has))
        || (has("sessionId") && has("projectHash"))
        || ["$set", "$patch", "$rewindTo"].into_iter().any(has)
}

fn read<'a>(
    line: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Result<TranscriptEntry, FormatError> {
    let mut entry = TranscriptEntry {
        session: text(line, "sessionId"),
        ..TranscriptEntry::default()
    };
    match text(line, "type").as_deref() {
        Some("user") => read_user_message(line, &mut entry, coverage),
        Some("gemini") => {
            entry.events = calls(line, coverage);
            let answer = text(line, "content").filter(|_| entry.events.is_empty());
            let answer = answer.filter(|answer| !answer.is_empty());
            let event = answer.map(|answer| TranscriptEvent::Text(answer.as_str().into()));
            entry.events.extend(event);
        }
        // These change messages that were read before, as when an old output is shortened.
        _ => coverage.mark_members_read(line, &["$set", "$patch"]),
    }
    Ok(entry)
}

fn calls<'a>(message: JsonRef<'a>, coverage: &mut Coverage<'a>) -> Vec<TranscriptEvent> {
    let listed = message
        .get("toolCalls")
        .into_iter()
        .flat_map(JsonRef::items);
    let events = listed.filter_map(|item| {
        let Some(call) = Call::read(item) else {
            coverage.skip_call(item, FormatError::Missing("name"));
            return None;
        };
        coverage.mark_read(item);
        Some(TranscriptEvent::RestatedCall(call))
    });
    events.collect()
}

fn read_user_message<'a>(
    message: JsonRef<'a>,
    entry: &mut TranscriptEntry,
    coverage: &mut Coverage<'a>,
) {
    let mut prompt = text(message, "content").unwrap_or_default();
    let mut has_result = false;
    for part in message.get("content").into_iter().flat_map(JsonRef::items) {
        if let Some(response) = part.get("functionResponse") {
            coverage.mark_read(part);
            entry
                .events
                .extend(result(response).map(TranscriptEvent::Result));
            has_result = true;
        }
        prompt += &text(part, "text").unwrap_or_default();
    }
    if prompt.starts_with(SESSION_CONTEXT) {
        entry.cwd = first_directory(&prompt);
    } else if !has_result && !prompt.is_empty() {
        let event = TranscriptEvent::Prompt(prompt.as_str().into());
        entry.events.push(event);
    }
}

fn first_directory(context: &str) -> Option<String> {
    let (_, list) = context.split_once("**Workspace Directories:**\n")?;
    Some(list.lines().next()?.trim_start().strip_prefix("- ")?.into())
}

fn result(response: JsonRef<'_>) -> Option<ToolResult> {
    let body = response.get("response")?;
    let (value, is_error) = match text(body, "error") {
        None => (body.get("output").unwrap_or(body).to_json(), false),
        Some(error) if error.starts_with(NEVER_RAN) => return None,
        Some(error) => match error.split_once(OUTPUT_FOLLOWS) {
            // The hook's own replacement of an output.
            Some((preface, output)) => (Json::from(output), !preface.starts_with(TOOL_RAN)),
            None => (Json::from(error.as_str()), true),
        },
    };
    Some(ToolResult {
        id: text(response, "id").or_else(|| text(response, "name"))?,
        value,
        is_error,
    })
}
