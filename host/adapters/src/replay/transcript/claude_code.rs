//! Entries of `~/.claude/projects/*/*.jsonl`, which wrap messages of the Messages API.

use anyhow::{Context, Result};
use hookcell::JsonRef;

use super::{Deed, Said};
use crate::replay::conversation::{Turn, text};
use crate::replay::formats;

pub fn read(entry: JsonRef<'_>) -> Result<Said> {
    if !matches!(text(entry, "type").as_deref(), Some("user" | "assistant")) {
        return Ok(Said::default());
    }
    let flag = |key| entry.get(key).and_then(JsonRef::as_bool) == Some(true);
    // No hook sees what the agent tells itself, or what it and a subagent tell each other.
    let is_spoken = !["isMeta", "isCompactSummary", "isSidechain"]
        .into_iter()
        .any(flag);
    let message = entry.get("message").context("it has no \"message\"")?;
    let turns = formats::read_message(message)?;
    let has_result = turns.iter().any(|turn| matches!(turn, Turn::Result { .. }));
    // The tool's own result, of which the message holds a rendering.
    let own = entry.get("toolUseResult").filter(|_| turns.len() == 1);

    let mut deeds = Vec::new();
    for turn in turns {
        match turn {
            Turn::User(content) if is_spoken && !has_result => deeds.push(Deed::Prompt(content)),
            Turn::Model(response) if response.tool_calls.is_empty() => {
                let answer = response.output();
                deeds.extend((is_spoken && !answer.view().is_null()).then_some(Deed::Text(answer)));
            }
            Turn::Model(response) => deeds.extend(response.tool_calls.into_iter().map(Deed::Call)),
            Turn::Result {
                id,
                value,
                is_error,
            } => deeds.push(Deed::Result {
                id,
                value: own.filter(|_| !is_error).map_or(value, JsonRef::to_json),
                is_error,
            }),
            _ => {}
        }
    }
    Ok(Said {
        session: text(entry, "sessionId"),
        cwd: text(entry, "cwd"),
        deeds,
    })
}
