//! A recorded conversation, whatever format it came in.

use hookcell::{Json, JsonKind, JsonRef};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq)]
pub enum CodingAgent {
    ClaudeCode,
    Codex,
}

impl CodingAgent {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }
}

/// The member that holds arguments which are no JSON object, so that guards still see them.
const RAW_ARGUMENTS: &str = "raw_arguments";

/// Enough for any real id, and well within the limit on a session's.
const MAX_ID_BYTES: usize = 200;

pub struct Conversation {
    pub id: Option<String>,
    /// The agent whose transcript this is.
    pub agent: Option<CodingAgent>,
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
        self.turns.iter().flat_map(|(_, turn)| match turn {
            Turn::Model(response) => response.tool_calls.as_slice(),
            _ => &[],
        })
    }

    pub fn first_directory(&self) -> Option<&str> {
        self.turns.iter().find_map(|(_, turn)| match turn {
            Turn::Directory(cwd) => Some(cwd.as_str()),
            _ => None,
        })
    }

    pub fn unparsed_arguments(&self) -> u64 {
        self.calls().filter(|call| call.unparsed).count() as u64
    }
}

pub enum Turn {
    /// A system or developer message.
    Instruction {
        role: String,
        content: Json,
    },
    /// Where a coding agent works from here on.
    Directory(String),
    User(Json),
    Model(Response),
    Result {
        id: String,
        value: Json,
        is_error: bool,
    },
}

/// The target at `post_model_call`.
#[derive(Clone, Deserialize)]
pub struct Response {
    pub content: Json,
    pub tool_calls: Vec<Call>,
    pub finish_reason: String,
}

impl Response {
    pub fn new(content: Json, tool_calls: Vec<Call>, finish_reason: Option<String>) -> Self {
        let usual = if tool_calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        };
        Self {
            content,
            tool_calls,
            finish_reason: finish_reason.unwrap_or_else(|| usual.to_owned()),
        }
    }

    /// What the caller is shown: the content without the model's reasoning.
    pub fn output(&self) -> Json {
        if self.content.view().kind() != JsonKind::Array {
            return self.content.clone();
        }
        let hidden = |part| {
            matches!(
                text(part, "type").as_deref(),
                Some("thinking" | "redacted_thinking")
            )
        };
        join(self.content.view().items().filter(|part| !hidden(*part)))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    #[serde(default)]
    pub id: String,
    pub name: String,
    /// An object.
    pub args: Json,
    #[serde(skip)]
    unparsed: bool,
}

impl Call {
    pub fn with_args(self, args: Json) -> Self {
        Self { args, ..self }
    }

    /// `args` is an object, or a string that holds one. A call with no id goes by its tool's name.
    pub fn new(id: Option<String>, name: String, args: Option<JsonRef<'_>>) -> Self {
        let parsed = match args.map(|args| (args, args.as_str())) {
            None => Some(Json::empty_object()),
            Some((_, Some(text))) if text.trim().is_empty() => Some(Json::empty_object()),
            Some((_, Some(text))) => Json::parse(text).ok(),
            Some((args, None)) => Some(args.to_json()),
        };
        let object = parsed.and_then(|args| match args.view().kind() {
            JsonKind::Object => Some(args),
            JsonKind::Null => Some(Json::empty_object()),
            _ => None,
        });
        let raw = || {
            let raw = std::collections::BTreeMap::from([(RAW_ARGUMENTS, args)]);
            Json::of(&raw).expect("they were nested deeper in their message")
        };
        Self {
            id: id.unwrap_or_else(|| name.clone()),
            name,
            unparsed: object.is_none(),
            args: object.unwrap_or_else(raw),
        }
    }
}

pub fn shorten_id(mut id: String) -> String {
    id.truncate(id.floor_char_boundary(MAX_ID_BYTES));
    id
}

/// A member that is a string with something in it.
pub fn text(object: JsonRef<'_>, key: &str) -> Option<String> {
    let text = object.get(key)?.as_str()?;
    (!text.is_empty()).then(|| text.into_owned())
}

/// A message's content: as recorded, but with parts joined as by [`join`].
pub fn content(content: Option<JsonRef<'_>>) -> Json {
    match content {
        Some(parts) if parts.kind() == JsonKind::Array && parts.items().len() > 0 => {
            join(parts.items())
        }
        Some(other) => other.to_json(),
        None => Json::null(),
    }
}

/// Parts that are all text become one string, so that a rule reads every format alike.
pub fn join<'a>(parts: impl Iterator<Item = JsonRef<'a>>) -> Json {
    let parts: Vec<_> = parts.collect();
    let text_of = |part: &JsonRef<'a>| match text(*part, "type")?.as_str() {
        "text" | "input_text" | "output_text" => part.get("text")?.as_str(),
        _ => None,
    };
    match parts.iter().map(text_of).collect::<Option<Vec<_>>>() {
        Some(texts) if texts.is_empty() => Json::null(),
        Some(texts) => Json::from(texts.join("\n").as_str()),
        None => Json::of(&parts).expect("they were a list before"),
    }
}
