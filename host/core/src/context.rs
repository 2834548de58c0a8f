//! The snapshot that interceptors judge (§4).

mod parts;
mod rewrite;
mod shape;
mod step;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use shape::{Member, required_members};
pub use step::{Agent, Step};

use crate::{Json, JsonRef, Point, Trace};

/// A valid context. It never changes; clones share it.
#[derive(Clone)]
pub struct Context(Arc<Snapshot>);

#[derive(Clone)]
struct Snapshot {
    json: Json,
    point: Point,
    target: u32,
    mirror: u32,
    session_id: String,
    sequence: u64,
    tool_name: Option<String>,
    /// The target as the caller gave it, if a step had to change it to make it valid.
    given_target: Option<Json>,
}

/// Why there is no context, and what could still be read of it for the record.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct InvalidContext {
    pub(crate) message: String,
    pub(crate) envelope: Box<Envelope>,
}

/// The members that a record copies.
#[derive(Clone, Debug, Default)]
pub(crate) struct Envelope {
    pub point: Option<Point>,
    pub session_id: Option<String>,
    pub sequence: Option<u64>,
    pub timestamp: Option<String>,
    pub trace: Option<Trace>,
    /// For `evaluate_only`, where even this action goes ahead.
    pub target: Option<UnjudgedTarget>,
}

/// The target of an action that no interceptor sees.
#[derive(Clone, Debug)]
pub(crate) enum UnjudgedTarget {
    Parsed(Json),
    /// It may be over the size limit, so it is parsed only if the action goes ahead.
    Text(String),
}

impl UnjudgedTarget {
    pub fn into_json(self) -> Option<Json> {
        match self {
            Self::Parsed(json) => Some(json),
            Self::Text(text) => Json::parse_lossy(text).ok(),
        }
    }
}

impl InvalidContext {
    /// A context that could not be built at all. The message reaches the record, so it must not
    /// quote any payload.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            envelope: Box::default(),
        }
    }

    /// A context that was not read, because it is longer than `limit` bytes.
    pub fn too_large(limit: usize) -> Self {
        Self::new(format!(
            "the context is larger than the limit of {limit} bytes"
        ))
    }

    /// Says which emission this would have been.
    #[must_use]
    #[doc(hidden)]
    pub fn at(mut self, point: Point, session_id: &str, sequence: u64) -> Self {
        self.envelope.sequence = Some(sequence);
        self.unnumbered(point, session_id)
    }

    /// As [`Self::at`], for an emission that got no number.
    #[must_use]
    #[doc(hidden)]
    pub fn unnumbered(mut self, point: Point, session_id: &str) -> Self {
        self.envelope.point = Some(point);
        self.envelope.session_id =
            Some(session_id.to_owned()).filter(|id| shape::is_session_id(id));
        self
    }

    /// Takes what the record needs from a context that is well-formed, but cannot be used.
    #[must_use]
    #[doc(hidden)]
    pub fn about(self, context: &Context) -> Self {
        let mut invalid = self.within(context.json());
        invalid.envelope.target = Some(UnjudgedTarget::Parsed(context.given_target()));
        invalid
    }

    /// The point that the context named, if it named one.
    pub fn point(&self) -> Option<Point> {
        self.envelope.point
    }

    fn within(mut self, json: &Json) -> Self {
        let text = |value: Option<JsonRef<'_>>| Some(value?.as_str()?.into_owned());
        *self.envelope = Envelope {
            point: text(json.get("interception_point")).and_then(|name| name.parse().ok()),
            session_id: text(json.get("session").and_then(|s| s.get("id")))
                .filter(|id| shape::is_session_id(id)),
            sequence: json.get("sequence").and_then(shape::sequence),
            timestamp: text(json.get("timestamp")).filter(|time| shape::is_timestamp(time)),
            trace: json.get("trace").and_then(Trace::read),
            target: json
                .get("target")
                .map(|target| UnjudgedTarget::Parsed(target.to_json())),
        };
        self
    }
}

impl Context {
    /// Reads and checks a context.
    ///
    /// # Errors
    /// If it is no JSON, has a duplicate key, lacks a required member or has one of another type,
    /// or if `target` differs from the member that it mirrors.
    pub fn parse(bytes: &[u8]) -> Result<Self, InvalidContext> {
        let text = simdutf8::basic::from_utf8(bytes)
            .map_err(|_| InvalidContext::new("the context is not UTF-8"))?;
        Self::from_text(text.to_owned())
    }

    fn from_text(text: String) -> Result<Self, InvalidContext> {
        Self::from_json(&Self::index(text)?, None)
    }

    /// Only a target and its mirror may share an index. `with_extension` relies on that.
    fn index(text: String) -> Result<Json, InvalidContext> {
        let mirrors = |path: &[&[u8]]| {
            matches!(
                path,
                [b"target" | b"input" | b"messages" | b"response" | b"output"]
                    | [b"tool_call", b"args"]
                    | [b"tool_result", b"value"]
            )
        };
        Json::parse_with(text, mirrors).map_err(|error| InvalidContext::new(error.to_string()))
    }

    fn from_json(json: &Json, given_target: Option<Json>) -> Result<Self, InvalidContext> {
        Self::check(json, given_target).map_err(|message| InvalidContext::new(message).within(json))
    }

    fn check(json: &Json, given_target: Option<Json>) -> Result<Self, String> {
        let point = shape::check(json.view())?;
        let member = |key| json.get(key).expect("a required member");
        let text = |outer, key| {
            let text = member(outer).get(key).and_then(JsonRef::as_str);
            text.expect("a checked type").into_owned()
        };
        let mirror = json.view().pointer(point.mirror()).ok().flatten();
        let (target, mirror) = (member("target"), mirror.expect("a required member"));
        if target != mirror {
            return Err(format!(
                "target differs from {}",
                point.mirror()[1..].replace('/', ".")
            ));
        }
        let about_a_tool = matches!(point, Point::PreToolCall | Point::PostToolCall);
        Ok(Self(Arc::new(Snapshot {
            json: json.clone(),
            point,
            target: target.id(),
            mirror: mirror.id(),
            session_id: text("session", "id"),
            sequence: member("sequence").as_u64().expect("a checked type"),
            tool_name: about_a_tool.then(|| text("tool_call", "name")),
            given_target,
        })))
    }

    /// Where in the agent's loop this is.
    pub fn point(&self) -> Point {
        self.0.point
    }

    /// `session.id`.
    pub fn session_id(&self) -> &str {
        &self.0.session_id
    }

    /// The context's place in its session.
    pub fn sequence(&self) -> u64 {
        self.0.sequence
    }

    /// The tool's name, at the two points around a tool call.
    pub fn tool_name(&self) -> Option<&str> {
        self.0.tool_name.as_deref()
    }

    /// What the action will consume, or has produced.
    pub fn target(&self) -> JsonRef<'_> {
        self.0.json.at(self.0.target)
    }

    /// The whole context.
    pub fn json(&self) -> &Json {
        &self.0.json
    }

    /// What the caller gets back if no transform is applied.
    pub(crate) fn given_target(&self) -> Json {
        let given = self.0.given_target.clone();
        given.unwrap_or_else(|| self.target().to_json())
    }

    /// The target as the caller gave it, if a step had to change it.
    pub(crate) fn original_target(&self) -> Option<Json> {
        self.0.given_target.clone()
    }

    pub(crate) fn mirror(&self) -> JsonRef<'_> {
        self.0.json.at(self.0.mirror)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.json.text().len()
    }
}

impl Serialize for Context {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Context {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::check(&Json::deserialize(deserializer)?, None).map_err(serde::de::Error::custom)
    }
}

/// Leaves the payload out, so that a context can be logged.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("point", &self.point())
            .field("session_id", &self.session_id())
            .field("sequence", &self.sequence())
            .finish_non_exhaustive()
    }
}
