//! A step, from the members that a binding gathered. Payload is copied, and parsed only later, as
//! part of its context.

use std::collections::BTreeMap;

use hookcell_core::{Json, JsonRef, Point, Step};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// A value in JSON. One that is missing had no JSON form, which makes its step's context invalid.
#[derive(Clone, Copy)]
pub(super) struct Member<'a>(Option<&'a RawValue>);

impl<'a> Member<'a> {
    pub fn of(json: Option<&'a str>) -> Self {
        Self(json.and_then(|json| serde_json::from_str(json).ok()))
    }

    fn parse(self) -> Option<Json> {
        Json::parse_lossy(self.0?.get()).ok()
    }

    /// Any other type than a string gives the empty text.
    fn text(self) -> String {
        let text = self
            .parse()
            .and_then(|json| Some(json.view().as_str()?.into_owned()));
        text.unwrap_or_default()
    }
}

impl Serialize for Member<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(value) => value.serialize(serializer),
            None => Err(serde::ser::Error::custom("no JSON form")),
        }
    }
}

fn object(json: &str) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(json).ok()
}

pub(super) fn read(point: Point, members: Option<&str>) -> Step {
    let members = members.and_then(object);
    let get = |key: &str| Member(members.as_ref().and_then(|all| all.get(key).copied()));
    let step = required(point, get);
    let optional = members.as_ref().and_then(|all| match all.get("optional") {
        Some(optional) => object(optional.get()),
        None => Some(BTreeMap::new()),
    });
    match optional {
        Some(optional) => (optional.iter()).fold(step, |step, (key, value)| step.with(key, value)),
        // Denies also the steps whose required members have a default.
        None => step.with("extensions", Member(None)),
    }
}

fn required<'a>(point: Point, get: impl Fn(&str) -> Member<'a>) -> Step {
    let text = |key| get(key).text();
    match point {
        Point::AgentStartup => {
            let tools = get("tools").parse();
            let tools = tools.iter().flat_map(|tools| tools.view().items());
            Step::agent_startup(tools.filter_map(JsonRef::as_str))
        }
        Point::Input => Step::input_from(&text("role"), get("content")),
        Point::PreModelCall => Step::pre_model_call(&text("model"), get("messages")),
        Point::PostModelCall => Step::post_model_call(
            &text("model"),
            get("content"),
            get("tool_calls"),
            &text("finish_reason"),
        ),
        Point::PreToolCall => Step::pre_tool_call(&text("id"), &text("name"), get("args")),
        Point::PostToolCall => Step::post_tool_call(
            &text("id"),
            &text("name"),
            get("args"),
            get("value"),
            get("is_error").0.is_some_and(|flag| flag.get() == "true"),
        ),
        Point::Output => Step::output(get("content")),
        Point::AgentShutdown => Step::agent_shutdown(&text("reason")),
    }
}
