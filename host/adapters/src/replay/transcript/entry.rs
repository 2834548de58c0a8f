//! What the reader of one agent's transcripts provides.

use hookcell::{Json, JsonRef};

use crate::models::call::{Call, ToolResult};
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;

/// How to read one agent's transcripts.
#[derive(Clone, Copy)]
pub struct TranscriptFormat {
    /// Whether a line is one of this agent's.
    pub(crate) recognises: fn(JsonRef<'_>) -> bool,
    /// Reads such a line, and marks the calls and results that it took.
    pub(crate) read:
        for<'a> fn(JsonRef<'a>, &mut Coverage<'a>) -> Result<TranscriptEntry, FormatError>,
}

/// What one line of a transcript says.
#[derive(Default)]
pub struct TranscriptEntry {
    pub session: Option<String>,
    pub cwd: Option<String>,
    pub events: Vec<TranscriptEvent>,
}

pub enum TranscriptEvent {
    Prompt(Json),
    /// The model's text. It is the turn's answer, unless the agent goes on.
    Text(Json),
    Call(Call),
    /// A call that the agent writes again as it moves on. Only the first with its id counts.
    RestatedCall(Call),
    Result(ToolResult),
    /// What a call printed before any hook saw it, where the agent keeps that beside the result.
    Printed(ToolResult),
}
