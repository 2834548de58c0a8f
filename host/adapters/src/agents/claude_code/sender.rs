//! Tells which program has sent an event, since others also run the hooks in Claude Code's settings.
//!
//! Only the payload counts. The environment would mislead where one agent has started another.

use super::cursor;
use crate::agents::claude_style::event::EventName;
use crate::agents::copilot_cli::is_from_copilot;
use crate::agents::payload::Payload;

/// In an event whose name is unknown, each of these shows that it is not one of Claude Code's notifications.
const FOREIGN_MEMBERS: [&str; 7] = [
    "timestamp",
    "command",
    "tool",
    "tool_name",
    "toolName",
    "args",
    "arguments",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    /// Or a program that keeps to its format.
    ClaudeCode,
    CopilotCli,
    Cursor,
    Unknown,
}

impl Sender {
    pub fn of(payload: &Payload) -> Self {
        if cursor::is_sender(payload) {
            Self::Cursor
        } else if is_from_copilot(payload) {
            Self::CopilotCli
        } else if payload.intact().is_ok() && is_foreign(payload) {
            Self::Unknown
        } else {
            Self::ClaudeCode
        }
    }
}

fn is_foreign(payload: &Payload) -> bool {
    let has = |key| payload.raw(key).is_some();
    let names_no_session = !has("session_id") && !has("transcript_path");
    match EventName::of(payload) {
        EventName::Unknown => {
            let name: String = payload.get("hook_event_name").unwrap_or_default();
            // Claude Code's names start with a capital.
            !name.starts_with(char::is_uppercase) || FOREIGN_MEMBERS.into_iter().any(has)
        }
        EventName::PreToolUse | EventName::PostToolUse => {
            names_no_session || !(has("tool_name") || has("tool_input"))
        }
        EventName::UserPromptSubmit => names_no_session,
        _ => false,
    }
}
