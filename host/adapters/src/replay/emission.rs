//! One judged step, and its place in the recording.

use std::time::Duration;

use hookcell::{Outcome, Point};
use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use super::history::History;

/// With the point, it names a step of a conversation under any policy.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// `None` at start-up and shutdown.
    pub turn: Option<usize>,
    /// Which of the turn's calls.
    pub call: usize,
}

pub struct Emission<'a> {
    pub outcome: &'a Outcome,
    pub elapsed: Duration,
    pub position: Position,
    pub conversation: &'a Conversation,
    pub file: Option<&'a str>,
    /// As it was before this step.
    pub history: &'a History,
    pub tool: Option<&'a str>,
}

/// Where to look in the file.
#[derive(Serialize, Deserialize)]
pub struct Place {
    /// The file, if it is one of a directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// That of the conversation, or of a transcript's entry.
    pub line: u64,
    /// The conversation's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// The number of the message, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// The tool that was called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
}

impl Emission<'_> {
    pub fn point(&self) -> Point {
        self.outcome.record().interception_point
    }

    pub fn place(&self) -> Place {
        let number = self.position.turn.map(|index| {
            let (number, turn) = &self.conversation.turns[index];
            let call = self.tool.and(turn.calls().get(self.position.call));
            call.and_then(|call| call.message).unwrap_or(*number)
        });
        let (line, message) = match self.conversation.agent.and(number) {
            Some(line) => (line as u64, None),
            None => (self.conversation.line, number),
        };
        Place {
            file: self.file.map(str::to_owned),
            line,
            conversation: self.conversation.id.clone(),
            message,
            tool: self.tool.map(str::to_owned),
        }
    }
}
