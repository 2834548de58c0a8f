//! The agents whose transcripts can be read.

use hookcell::JsonRef;

use super::entry::TranscriptFormat;
use super::{claude_code, codex};
use crate::replay::formats::is_conversation;

const FORMATS: [TranscriptFormat; 2] = [codex::FORMAT, claude_code::FORMAT];

/// The format of the agent that writes entries like `value`.
pub fn format_of(value: JsonRef<'_>) -> Option<TranscriptFormat> {
    let mut formats = FORMATS.into_iter().filter(|_| !is_conversation(value));
    formats.find(|format| (format.recognises)(value))
}
