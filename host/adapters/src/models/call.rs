//! A tool call and its result, whatever format they came in.

use std::collections::BTreeMap;

use hookcell::{Json, JsonKind, JsonRef};
use serde::{Deserialize, Serialize};

use super::fields::{content, first_member, first_text, flag, identifier, text};

/// The member that holds arguments which are no JSON object, so that guards still see them.
const RAW_ARGUMENTS: &str = "raw_arguments";

/// `id` is last: where one of the others is present, `id` names the item and not the call.
const ID_KEYS: [&str; 6] = [
    "call_id",
    "tool_call_id",
    "toolCallId",
    "tool_use_id",
    "toolUseId",
    "id",
];
const NAME_KEYS: [&str; 3] = ["name", "toolName", "tool_name"];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "input", "args", "parameters"];
const VALUE_KEYS: [&str; 6] = [
    "content",
    "output",
    "result",
    "response",
    "error",
    "errorText",
];

/// What a model's response holds besides its text.
pub enum ToolEvent {
    Call(Call),
    Result(ToolResult),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    #[serde(default)]
    pub id: String,
    pub name: String,
    /// An object.
    pub args: Json,
    /// Whether `args` only wraps what was recorded.
    #[serde(skip)]
    pub is_unparsed: bool,
    /// The number of its message, where that is not the first of its response.
    #[serde(skip)]
    pub message: Option<usize>,
}

impl Call {
    /// `args` is an object, or a string that holds one. A call with no id goes by its tool's name.
    pub fn new(id: Option<String>, name: String, args: Option<JsonRef<'_>>) -> Self {
        let parsed = match args.map(|args| (args, args.as_str())) {
            None => Some(Json::empty_object()),
            Some((_, Some(text))) if text.trim().is_empty() => Some(Json::empty_object()),
            Some((_, Some(text))) => {
                Json::parse(Json::replace_lone_surrogates(&text).unwrap_or_else(|| text.into()))
                    .ok()
            }
            Some((args, None)) => Some(args.to_json()),
        };
        let object = parsed.and_then(|args| match args.view().kind() {
            JsonKind::Object => Some(args),
            JsonKind::Null => Some(Json::empty_object()),
            _ => None,
        });
        Self {
            id: id.unwrap_or_else(|| name.clone()),
            name,
            is_unparsed: object.is_none(),
            args: object.unwrap_or_else(|| one_argument(RAW_ARGUMENTS, args)),
            message: None,
        }
    }

    /// Reads an object with a name and arguments, under any of their usual keys.
    pub fn read(object: JsonRef<'_>) -> Option<Self> {
        Self::read_as(first_text(object, &NAME_KEYS)?, object)
    }

    /// As [`Self::read`], where the format gives the tool's name elsewhere.
    pub fn read_as(name: String, object: JsonRef<'_>) -> Option<Self> {
        let args = first_member(object, &ARGUMENT_KEYS);
        // Arguments under a key that we do not know must not be judged as no arguments.
        let could_be_arguments = |(_, value): (&str, JsonRef<'_>)| {
            value.members().len() > 0 || value.text().starts_with("\"{")
        };
        let says_none = ARGUMENT_KEYS.iter().any(|key| object.get(key).is_some());
        (says_none || !object.members().any(could_be_arguments))
            .then(|| Self::new(call_id(object), name, args))
    }

    pub fn with_args(self, args: Json) -> Self {
        Self {
            args,
            is_unparsed: false,
            ..self
        }
    }

    /// Names a tool of an MCP server as coding agents do, so that one rule covers both.
    pub fn on_mcp_server(self, server: &str) -> Self {
        Self {
            name: format!("mcp__{server}__{}", self.name),
            ..self
        }
    }

    /// Whether a format that lists a call in two places means this one by `other`.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let has_id = |call: &Self| call.id != call.name;
        (self.id == other.id || !has_id(self) || !has_id(other))
            && self.name == other.name
            && self.args == other.args
    }
}

pub struct ToolResult {
    /// Its call's.
    pub id: String,
    pub value: Json,
    pub is_error: bool,
}

impl ToolResult {
    /// Reads an object with a call's id or name and a value, under any of their usual keys.
    pub fn read(object: JsonRef<'_>) -> Self {
        Self {
            id: answered_call(object),
            value: content(first_member(object, &VALUE_KEYS)),
            is_error: is_failure(object),
        }
    }

    /// For formats that keep a result in the same object as its call. `None` if it has none yet.
    pub fn beside(call: &Call, object: JsonRef<'_>) -> Option<Self> {
        first_member(object, &VALUE_KEYS)?;
        Some(Self {
            id: call.id.clone(),
            ..Self::read(object)
        })
    }
}

/// The id of the call that `result` answers, or else its tool's name. Empty if it has neither.
pub fn answered_call(result: JsonRef<'_>) -> String {
    // A whole message has an `id` of its own, and then names its call by the tool.
    let is_message = first_member(result, &["role", "content"]).is_some();
    identifier(result, &ID_KEYS[..ID_KEYS.len() - 1])
        .or_else(|| call_id(result).filter(|_| !is_message))
        .or_else(|| first_text(result, &NAME_KEYS))
        .unwrap_or_default()
}

/// Whether `result` says that its tool failed.
pub fn is_failure(result: JsonRef<'_>) -> bool {
    flag(result, "is_error")
        || flag(result, "isError")
        || matches!(text(result, "status").as_deref(), Some("error" | "failed"))
        || first_member(result, &["error", "errorText"]).is_some()
}

/// A call, and its result if `object` has one too.
pub fn with_result(call: Call, object: JsonRef<'_>) -> Vec<ToolEvent> {
    let result = ToolResult::beside(&call, object).map(ToolEvent::Result);
    [ToolEvent::Call(call)].into_iter().chain(result).collect()
}

pub fn call_id(object: JsonRef<'_>) -> Option<String> {
    identifier(object, &ID_KEYS)
}

/// Arguments with one member, whose value is a string or a part of the recording.
pub fn one_argument(key: &str, value: impl Serialize) -> Json {
    Json::of(&BTreeMap::from([(key, value)])).expect("it was nested at least as deeply before")
}

/// Numbers calls that were recorded as one. The last keeps the id, so that the result follows it.
pub fn number_parts(calls: &mut [Call]) {
    let earlier = calls.len().saturating_sub(1);
    for (number, call) in (1..).zip(&mut calls[..earlier]) {
        call.id = format!("{}.{number}", call.id);
    }
}
