//! The parts of a recording that were not judged.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::error::FormatError;
use crate::input::line_range;

/// How much was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnreadKind {
    /// A whole line, or a value that spans lines.
    Line,
    /// One message of a conversation that was otherwise replayed.
    Message,
    /// Something that looks like a tool call.
    Call,
}

/// A part of the recording that was not judged. It displays as "line 3: why".
#[derive(Debug, Serialize, Deserialize)]
pub struct Unread {
    /// The file, if it is one of a directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Where it starts, from 1.
    pub line: u64,
    /// Where it ends.
    pub last_line: u64,
    /// What it is.
    pub kind: UnreadKind,
    /// Why it could not be read.
    pub reason: String,
}

impl Unread {
    pub(super) fn new(kind: UnreadKind, line: u64, last_line: u64, error: &FormatError) -> Self {
        Self {
            file: None,
            line,
            last_line,
            kind,
            reason: error.to_string(),
        }
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}, ")?;
        }
        write!(
            f,
            "{}: {}",
            line_range(self.line, self.last_line),
            self.reason
        )
    }
}
