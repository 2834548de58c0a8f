//! A recorded conversation, whatever format it came in.

use hookcell::{Json, JsonKind};
use serde::Deserialize;

use crate::models::call::{Call, ToolResult};
use crate::models::fields::{is_reasoning, join};
use crate::models::request::Role;

pub struct Conversation {
    pub id: Option<String>,
    /// The name of the coding agent whose transcript this is.
    pub agent: Option<&'static str>,
    /// Where it starts in its file.
    pub line: u64,
    pub model: String,
    /// The tools on offer.
    pub tools: Vec<String>,
    /// Each with the number of its message, from 1, or in a transcript that of its line. One
    /// message can hold several turns.
    pub turns: Vec<(usize, Turn)>,
}

impl Conversation {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.turns.iter().flat_map(|(_, turn)| turn.calls())
    }

    pub fn first_directory(&self) -> Option<&str> {
        self.turns.iter().find_map(|(_, turn)| match turn {
            Turn::Directory(cwd) => Some(cwd.as_str()),
            _ => None,
        })
    }
}

pub enum Turn {
    /// A system or developer message.
    Instruction {
        role: Role,
        content: Json,
    },
    /// Where a coding agent works from here on.
    Directory(String),
    User(Json),
    Model(Response),
    Result(ToolResult),
}

impl Turn {
    pub fn calls(&self) -> &[Call] {
        match self {
            Self::Model(response) => &response.tool_calls,
            _ => &[],
        }
    }
}

/// The target at `post_model_call`.
#[derive(Clone, Deserialize)]
pub struct Response {
    pub content: Json,
    pub tool_calls: Vec<Call>,
    /// `None` if the recording has none.
    pub finish_reason: Option<String>,
}

impl Response {
    pub fn new(content: Json, tool_calls: Vec<Call>) -> Self {
        Self {
            content,
            tool_calls,
            finish_reason: None,
        }
    }

    /// As recorded, or else the usual one.
    pub fn finish_reason(&self) -> &str {
        match &self.finish_reason {
            Some(recorded) => recorded,
            None if self.tool_calls.is_empty() => "stop",
            None => "tool_calls",
        }
    }

    /// What the caller is shown: the content without the model's reasoning.
    pub fn output(&self) -> Json {
        if self.content.view().kind() != JsonKind::Array {
            return self.content.clone();
        }
        join(
            self.content
                .view()
                .items()
                .filter(|part| !is_reasoning(*part)),
        )
    }
}
