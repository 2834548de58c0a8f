//! Finds the agent that wrote a transcript.

use hookcell::JsonRef;

use super::entry::TranscriptFormat;
use crate::agents;
use crate::replay::formats::is_conversation;

/// The name and the format of the agent that writes entries like `value`.
pub fn format_of(value: JsonRef<'_>) -> Option<(&'static str, TranscriptFormat)> {
    // An agent may export a whole session as one object, with `info` about it beside the messages.
    if is_conversation(value) && value.get("info").is_none() {
        return None;
    }
    agents::ALL.iter().find_map(|agent| {
        let format = agent.transcript_format()?;
        (format.recognises)(value).then(|| (agent.name(), format))
    })
}
