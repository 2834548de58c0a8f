//! JSON-RPC messages. Only what every reader would read alike counts as one.

use std::fmt;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::object::Object;
use super::outline::Outline;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;
/// Ours, and so outside the range that JSON-RPC and MCP reserve.
pub const BLOCKED: i32 = 403;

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
        error.or_else(|| Some(Self::Result(holder.written("result")?.into())))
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
    Complaint(Object),
    /// It cannot be passed on, for this reason.
    Broken(Remains, &'static str),
}

/// What could still be made of a broken message.
pub enum Remains {
    Request(Id),
    Response(Id),
    Nothing,
}

/// What one line holds.
pub enum Line {
    One(Message),
    Batch(Vec<Message>),
}

const UNREADABLE: &str = "is no valid JSON-RPC message, or can be read in more than one way";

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
                None => Self::broken(outline(&bytes), UNREADABLE),
            },
        }
    }

    pub fn broken(outline: Value, why: &'static str) -> Self {
        let broken = |outline| Message::Broken(Remains::of(outline), why);
        match outline.as_array().filter(|items| !items.is_empty()) {
            Some(items) => Self::Batch(items.iter().map(broken).collect()),
            None => Self::One(broken(&outline)),
        }
    }
}

fn outline(bytes: &[u8]) -> Value {
    let mut outline = Outline::default();
    outline.feed(bytes);
    outline.finish()
}

impl Message {
    fn parse(text: &str) -> Self {
        let broken = || Self::Broken(Remains::of(&outline(text.as_bytes())), UNREADABLE);
        Self::read(text).unwrap_or_else(broken)
    }

    fn read(text: &str) -> Option<Self> {
        let object = Object::parse(text)?;
        if object.imitates(&["id", "method", "params", "result", "error"]) {
            return None;
        }
        let id = match object.get("id") {
            Some(id) => Some(Id::parse(id)?),
            None => None,
        };
        let has = |key| object.get(key).is_some();
        let has_null_result = object.written("result").is_some();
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
            (false, false, true, None) => Self::Complaint(object),
            _ => return None,
        })
    }
}

impl Remains {
    fn of(outline: &Value) -> Self {
        let has = |key| outline.get(key).is_some();
        match Id::parse(&outline["id"].to_string()) {
            Some(id) if has("jsonrpc") && (has("result") || has("error")) => Self::Response(id),
            Some(id) if has("method") => Self::Request(id),
            _ => Self::Nothing,
        }
    }
}
