//! A step, from the members that `hookcell.Step` gathered.

use hookcell::{Json, JsonRef, Point, Step};
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;
use serde::{Serialize, Serializer};

/// A member. One that is missing had no JSON form, which makes its step's context invalid.
pub struct Part<'a>(pub Option<JsonRef<'a>>);

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self
            .0
            .ok_or_else(|| serde::ser::Error::custom("no JSON form"))?;
        value.serialize(serializer)
    }
}

pub fn point(name: &str) -> PyResult<Point> {
    name.parse()
        .map_err(|error: hookcell::UnknownPoint| PyValueError::new_err(error.to_string()))
}

pub fn read(point: Point, members: Option<String>) -> Step {
    let members = members.and_then(|text| Json::parse_lossy(text).ok());
    let get = |key: &str| members.as_ref()?.get(key);
    let part = |key| Part(get(key));
    // Any other type leaves the text empty, which no valid context has.
    let text = |key| get(key).and_then(JsonRef::as_str).unwrap_or_default();
    let step = match point {
        Point::AgentStartup => {
            let tools = get("tools").into_iter().flat_map(JsonRef::items);
            Step::agent_startup(tools.filter_map(JsonRef::as_str))
        }
        Point::Input => Step::input_from(&text("role"), part("content")),
        Point::PreModelCall => Step::pre_model_call(&text("model"), part("messages")),
        Point::PostModelCall => Step::post_model_call(
            &text("model"),
            part("content"),
            part("tool_calls"),
            &text("finish_reason"),
        ),
        Point::PreToolCall => Step::pre_tool_call(&text("id"), &text("name"), part("args")),
        Point::PostToolCall => {
            let is_error = get("is_error").and_then(JsonRef::as_bool) == Some(true);
            Step::post_tool_call(
                &text("id"),
                &text("name"),
                part("args"),
                part("value"),
                is_error,
            )
        }
        Point::Output => Step::output(part("content")),
        Point::AgentShutdown => Step::agent_shutdown(&text("reason")),
    };
    match get("optional") {
        Some(optional) => optional
            .members()
            .fold(step, |step, (key, value)| step.with(key, value)),
        None => step.with("extensions", Part(None)),
    }
}
