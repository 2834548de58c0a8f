//! Entries of `~/.claude/projects/*/*.jsonl`, which wrap messages of the Messages API.

use hookcell::{Json, JsonRef};

use crate::models::fields::{flag, text};
use crate::replay::conversation::Turn;
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;
use crate::replay::formats::read_message;
use crate::replay::transcript::entry::{TranscriptEntry, TranscriptEvent, TranscriptFormat};

pub const FORMAT: TranscriptFormat = TranscriptFormat { recognises, read };

/// Where a subagent's conversation is kept, beside that of its session.
pub fn of_subagent(session: &str, subagent: &str) -> String {
    let directory = session.strip_suffix(".jsonl").unwrap_or(session);
    format!("{directory}/subagents/agent-{subagent}.jsonl")
}

/// A prompt that a hook blocked is kept only at the end of the notice about it.
fn blocked_prompt(entry: JsonRef<'_>) -> Option<Json> {
    let notice = text(entry, "content")?;
    let rest = notice.strip_prefix("UserPromptSubmit operation blocked by hook:")?;
    Some(rest.split_once("\n\nOriginal prompt: ")?.1.into())
}

fn recognises(entry: JsonRef<'_>) -> bool {
    let has = |key| entry.get(key).is_some();
    has("type")
        && ["sessionId", "uuid", "leafUuid", "messageId"]
            .into_iter()
            .any(has)
}

fn read<'a>(
    entry: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Result<TranscriptEntry, FormatError> {
    let entry_of = |events| TranscriptEntry {
        session: text(entry, "sessionId"),
        cwd: text(entry, "cwd"),
        events,
    };
    match text(entry, "type").as_deref() {
        Some("user" | "assistant") => {}
        Some("system") => {
            let prompt = blocked_prompt(entry).map(TranscriptEvent::Prompt);
            return Ok(
                prompt.map_or_else(TranscriptEntry::default, |prompt| entry_of(vec![prompt]))
            );
        }
        // It repeats a call of the message before.
        Some("call-started") => {
            coverage.mark_read(entry);
            return Ok(TranscriptEntry::default());
        }
        _ => return Ok(TranscriptEntry::default()),
    }
    // No hook sees what the agent tells itself, or what it and a subagent tell each other.
    let internal = ["isMeta", "isCompactSummary", "isSidechain"];
    let is_spoken = !internal.into_iter().any(|key| flag(entry, key));
    let message = entry
        .get("message")
        .ok_or(FormatError::Missing("message"))?;
    let turns = read_message(message, coverage)?;
    let has_result = turns.iter().any(|turn| matches!(turn, Turn::Result(_)));
    // The tool's own result, of which the message holds a rendering.
    let own = entry.get("toolUseResult").filter(|_| turns.len() == 1);
    coverage.mark_members_read(entry, &["toolUseResult"]);

    let mut events = Vec::new();
    for turn in turns {
        match turn {
            Turn::User(content) if is_spoken && !has_result => {
                events.push(TranscriptEvent::Prompt(content));
            }
            Turn::Model(response) if response.tool_calls.is_empty() => {
                let answer =
                    Some(response.output()).filter(|text| is_spoken && !text.view().is_null());
                events.extend(answer.map(TranscriptEvent::Text));
            }
            Turn::Model(response) => {
                events.extend(response.tool_calls.into_iter().map(TranscriptEvent::Call));
            }
            Turn::Result(mut result) => {
                if let Some(own) = own.filter(|_| !result.is_error) {
                    result.value = own.to_json();
                }
                events.push(TranscriptEvent::Result(result));
            }
            _ => {}
        }
    }
    Ok(entry_of(events))
}
