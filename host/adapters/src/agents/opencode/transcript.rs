//! What `opencode export` prints: one object, with a session's `info` and its `messages`.

use hookcell::{Json, JsonRef};

use crate::models::call::{Call, ToolResult};
use crate::models::fields::{flag, member, text};
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;
use crate::replay::transcript::entry::{TranscriptEntry, TranscriptEvent, TranscriptFormat};

pub const FORMAT: TranscriptFormat = TranscriptFormat { recognises, read };

/// OpenCode puts this and the call's arguments before the text of an attached file.
const ATTACHED: &str = "Called the Read tool with the following input: ";

fn recognises(export: JsonRef<'_>) -> bool {
    let has_project = |info: JsonRef<'_>| info.get("projectID").is_some();
    export.get("messages").is_some() && export.get("info").is_some_and(has_project)
}

fn read<'a>(
    export: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Result<TranscriptEntry, FormatError> {
    let info = export.get("info").ok_or(FormatError::Missing("info"))?;
    coverage.mark_read(info);
    // What a subagent and its parent tell each other is judged as the parent's `task` call.
    let is_spoken = member(info, "parentID").is_none();
    let mut events = Vec::new();
    for message in export.get("messages").iter().flat_map(|it| it.items()) {
        let role = message.get("info").and_then(|info| text(info, "role"));
        coverage.mark_members_read(message, &["info"]);
        let parts = Vec::from_iter(message.get("parts").iter().flat_map(|it| it.items()));
        for (at, &part) in parts.iter().enumerate() {
            let words = || part.get("text").map_or_else(Json::null, |it| it.to_json());
            match text(part, "type").as_deref() {
                Some("text") if flag(part, "synthetic") => {
                    events.extend(attachment(part, parts.get(at + 1).copied()).unwrap_or_default());
                }
                Some("text") if is_spoken => events.push(match role.as_deref() {
                    Some("user") => TranscriptEvent::Prompt(words()),
                    _ => TranscriptEvent::Text(words()),
                }),
                Some("tool") => match tool(part) {
                    Some(found) => events.extend(found),
                    None => coverage.skip_call(part, FormatError::UnknownCall),
                },
                _ => continue,
            }
            coverage.mark_read(part);
        }
    }
    Ok(TranscriptEntry {
        session: text(info, "id"),
        cwd: text(info, "directory"),
        events,
    })
}

/// A call, and its result if it has ended.
fn tool(part: JsonRef<'_>) -> Option<Vec<TranscriptEvent>> {
    let state = part.get("state")?;
    let call = Call::new(
        text(part, "callID"),
        text(part, "tool")?,
        state.get("input"),
    );
    // A shell keeps what it printed for the screen, whatever the hook made of it.
    let printed = state.get("metadata").and_then(|it| member(it, "output"));
    let printed = printed.map(|value| TranscriptEvent::Printed(result(&call, value, false)));
    let output = member(state, "output").map(|value| result(&call, value, false));
    let error = member(state, "error").map(|value| result(&call, value, true));
    let ended = output.or(error).map(TranscriptEvent::Result);
    let events = [Some(TranscriptEvent::Call(call)), printed, ended];
    Some(events.into_iter().flatten().collect())
}

/// The plugin reports an attached file as a `read` call.
fn attachment(heading: JsonRef<'_>, next: Option<JsonRef<'_>>) -> Option<Vec<TranscriptEvent>> {
    let args = Json::from(text(heading, "text")?.strip_prefix(ATTACHED)?);
    let call = Call::new(text(heading, "id"), "read".into(), Some(args.view()));
    let content = next.and_then(|part| member(part, "text"));
    let content = content.map(|value| TranscriptEvent::Result(result(&call, value, false)));
    Some(
        [TranscriptEvent::Call(call)]
            .into_iter()
            .chain(content)
            .collect(),
    )
}

fn result(call: &Call, value: JsonRef<'_>, is_error: bool) -> ToolResult {
    ToolResult {
        id: call.id.clone(),
        value: value.to_json(),
        is_error,
    }
}
