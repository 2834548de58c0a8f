//! JSON-RPC messages. Text that two parsers could read differently is invalid, since the peer
//! might act on something other than what was judged.

use std::fmt;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::object::{Object, quoted};
use super::outline::Outline;
use crate::sse::Frame;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;
/// Ours, and so outside the range that JSON-RPC and MCP reserve.
pub const BLOCKED: i32 = 403;

pub const ID_IS_TAKEN: &str = "an earlier request with this id may still be answered";

/// A request's id, as JSON text in one spelling.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Id(String);

impl Id {
    /// `None` unless `text` is a JSON string or number.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.trim_start_matches('-');
        match serde_json::from_str(text).ok()? {
            string @ Value::String(_) => Some(Self(string.to_string())),
            Value::Number(_) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                Some(Self(text.to_owned()))
            }
            Value::Number(number) => Some(Self(number.as_f64()?.to_string())),
            _ => None,
        }
    }

    /// The id that is this string.
    pub fn named(name: &str) -> Self {
        Self(quoted(name))
    }

    /// The length of its text.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// `7` for `"7"`. Some servers answer so, and the official clients accept it.
    pub fn unquoted(&self) -> Option<Self> {
        Self::parse(self.0.strip_prefix('"')?.strip_suffix('"')?)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What a response says, as JSON text.
pub enum Body {
    Result(String),
    Error(String),
}

impl Body {
    pub fn error(code: i32, text: &str) -> Self {
        Self::Error(json!({"code": code, "message": format!("Hookcell: {text}")}).to_string())
    }

    /// The body of a response, or the outcome that a finished task holds.
    pub fn of(holder: &Object) -> Option<Self> {
        let error = holder.get("error").map(|error| Self::Error(error.into()));
        error.or_else(|| Some(Self::Result(holder.get_raw("result")?.into())))
    }

    pub fn member(&self) -> (&'static str, &str) {
        match self {
            Self::Result(text) => ("result", text),
            Self::Error(text) => ("error", text),
        }
    }

    /// The response to the request with this id.
    pub fn to(&self, id: Option<&Id>) -> String {
        let id = id.map_or("null", |id| &id.0);
        Object::of([("jsonrpc", "\"2.0\""), ("id", id), self.member()]).into_text()
    }

    /// `holder` with this in place of its own body.
    pub fn replacing(&self, holder: Object) -> Object {
        let (key, value) = self.member();
        match holder.get(key) {
            Some(_) => holder.with(key, value),
            None => holder.split(&["result", "error"]).0.with(key, value),
        }
    }
}

pub enum Message {
    Request(Id, String, Object),
    Notification(String, Object),
    Response(Id, Object),
    /// An error about no request in particular.
    ErrorWithoutId(Object),
    /// It cannot be passed on, for this reason.
    Invalid(Envelope, Defect),
}

/// The kind and id of an invalid message, which say who is waiting for an answer.
pub enum Envelope {
    Request(Id),
    Response(Id),
    Unknown,
}

/// What one line holds.
pub enum Line {
    One(Message),
    Batch(Vec<Message>),
}

/// Why a message is invalid. It displays as the end of a sentence about that message.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Defect {
    #[error("is no valid JSON-RPC message, or can be read in more than one way")]
    Unreadable,
    #[error("is longer than --max-message-mb allows")]
    TooLong,
}

impl Line {
    pub fn parse(mut bytes: Vec<u8>) -> Self {
        // JSON takes a carriage return for a space. Python's text mode takes it for the end of a
        // line, and would find a second message inside the one that we saw.
        if bytes.contains(&b'\r') && serde_json::from_slice::<&RawValue>(&bytes).is_ok() {
            bytes.retain(|byte| *byte != b'\r');
        }
        match serde_json::from_slice::<Vec<&RawValue>>(&bytes) {
            Ok(items) if !items.is_empty() => {
                let messages = items.iter().map(|item| Message::parse(item.get()));
                Self::Batch(messages.collect())
            }
            _ => match str::from_utf8(&bytes).ok().and_then(Message::read) {
                Some(message) => Self::One(message),
                None => Self::invalid(outline(&bytes), Defect::Unreadable),
            },
        }
    }

    /// An error with no id as the answer to request `id`, whose POST it came in reply to.
    pub fn addressed_to(self, id: &Id) -> Self {
        match self {
            Self::One(Message::ErrorWithoutId(error)) => {
                Self::One(Message::Response(id.clone(), error.with("id", &id.0)))
            }
            other => other,
        }
    }

    /// What an event holds, unless it has no data.
    pub fn in_event(frame: &Frame) -> Option<Self> {
        let data = frame.data().filter(|data| !data.trim_ascii().is_empty())?;
        Some(Self::parse(data.into_owned().into_bytes()))
    }

    pub fn messages(&self) -> &[Message] {
        match self {
            Self::One(message) => std::slice::from_ref(message),
            Self::Batch(messages) => messages,
        }
    }

    pub fn into_messages(self) -> Vec<Message> {
        match self {
            Self::One(message) => vec![message],
            Self::Batch(messages) => messages,
        }
    }

    pub fn invalid(outline: Value, defect: Defect) -> Self {
        let invalid = |outline| Message::Invalid(Envelope::of(outline), defect);
        match outline.as_array().filter(|items| !items.is_empty()) {
            Some(items) => Self::Batch(items.iter().map(invalid).collect()),
            None => Self::One(invalid(&outline)),
        }
    }
}

fn outline(bytes: &[u8]) -> Value {
    let mut outline = Outline::default();
    outline.feed(bytes);
    outline.finish()
}

impl Message {
    /// The id, if its sender waits for an answer.
    pub fn request_id(&self) -> Option<&Id> {
        match self {
            Self::Request(id, ..) | Self::Invalid(Envelope::Request(id), _) => Some(id),
            _ => None,
        }
    }

    /// Turns a server's response that cannot be passed on into an error, so that nobody waits for it.
    pub fn with_error_for_invalid_response(self) -> Self {
        let Self::Invalid(Envelope::Response(id), defect) = &self else {
            return self;
        };
        let error = Body::error(INTERNAL_ERROR, &format!("the server's answer {defect}"));
        Self::parse(&error.to(Some(id)))
    }

    fn parse(text: &str) -> Self {
        let invalid = || Self::Invalid(Envelope::of(&outline(text.as_bytes())), Defect::Unreadable);
        Self::read(text).unwrap_or_else(invalid)
    }

    fn read(text: &str) -> Option<Self> {
        let object = Object::parse(text)?;
        if object.has_lookalike_of(&["id", "method", "params", "result", "error"]) {
            return None;
        }
        let id = match object.get("id") {
            Some(id) => Some(Id::parse(id)?),
            None => None,
        };
        let has = |key| object.get(key).is_some();
        let has_null_result = object.get_raw("result").is_some();
        // A line of a server's log can have an `id` and an `error` too.
        if !has("method") && !has("jsonrpc") {
            return None;
        }
        Some(match (has("method"), has("result"), has("error"), id) {
            (true, false, false, Some(id)) => Self::Request(id, object.string("method")?, object),
            (true, false, false, None) => Self::Notification(object.string("method")?, object),
            (false, true, false, Some(id)) | (false, false, true, Some(id)) => {
                Self::Response(id, object)
            }
            (false, false, false, Some(id)) if has_null_result => Self::Response(id, object),
            (false, false, true, None) => Self::ErrorWithoutId(object),
            _ => return None,
        })
    }
}

impl Envelope {
    fn of(outline: &Value) -> Self {
        let has = |key| outline.get(key).is_some();
        match Id::parse(&outline["id"].to_string()) {
            Some(id) if has("jsonrpc") && (has("result") || has("error")) => Self::Response(id),
            Some(id) if has("method") => Self::Request(id),
            _ => Self::Unknown,
        }
    }
}
