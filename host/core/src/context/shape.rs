//! The required members at each point, and their types (§4.1, §4.2).
//!
//! One table serves both the check and the identity, which covers exactly these members (§10.2).

use crate::{JsonKind, JsonRef, Point};

/// Records, state keys and the store cache all hold a session's id, so it cannot be any length.
const MAX_SESSION_ID: usize = 1024;

/// A required member. Each list of them is in canonical order.
pub(crate) struct Member {
    pub key: &'static str,
    /// Its own required members, if only those count.
    pub members: &'static [Member],
    must_be: &'static str,
    accepts: fn(JsonRef<'_>) -> bool,
}

const fn value(
    key: &'static str,
    must_be: &'static str,
    accepts: fn(JsonRef<'_>) -> bool,
) -> Member {
    Member {
        key,
        members: &[],
        must_be,
        accepts,
    }
}

const fn object(key: &'static str, members: &'static [Member]) -> Member {
    Member {
        key,
        members,
        must_be: "an object",
        accepts: is_object,
    }
}

const fn any(key: &'static str) -> Member {
    value(key, "present", |_| true)
}

const fn string(key: &'static str) -> Member {
    value(key, "a string", is_string)
}

const fn name(key: &'static str) -> Member {
    value(key, "a string that is not empty", |v| {
        is_string(v) && v.text().len() > 2
    })
}

const AGENT: Member = object(
    "agent",
    &[
        value("framework", "a string of a-z, 0-9, _ and -", |v| {
            text_is(v, is_framework)
        }),
        name("id"),
    ],
);
const AGENT_INIT: Member = object(
    "agent_init",
    &[value("tools_registered", "a list of strings", |v| {
        list_of(v, is_string)
    })],
);
const INPUT: Member = object(
    "input",
    &[
        any("content"),
        value("role", "user, system or external", |v| {
            text_is(v, |r| matches!(r, "user" | "system" | "external"))
        }),
    ],
);
const POINT: Member = string("interception_point");
const MESSAGES: Member = value(
    "messages",
    "a list of objects with a role and content",
    |v| list_of(v, is_message),
);
const MODEL: Member = object("model", &[string("id")]);
const OUTPUT: Member = object("output", &[any("content")]);
const RESPONSE: Member = object(
    "response",
    &[
        any("content"),
        string("finish_reason"),
        value(
            "tool_calls",
            "a list of objects with a name and an args object",
            |v| list_of(v, is_tool_call),
        ),
    ],
);
const SEQUENCE: Member = value("sequence", "an integer from 0", |v| sequence(v).is_some());
const SESSION: Member = object(
    "session",
    &[value("id", "a string of 1 to 1024 bytes", |v| {
        text_is(v, is_session_id)
    })],
);
const SPEC: Member = value("spec", "agent-hooks/<major>.<minor>", |v| {
    text_is(v, is_spec)
});
const SUMMARY: Member = object(
    "summary",
    &[value("reason", "completed, error or cancelled", |v| {
        text_is(v, |reason| {
            matches!(reason, "completed" | "error" | "cancelled")
        })
    })],
);
const TARGET: Member = any("target");
const TIMESTAMP: Member = value("timestamp", "an RFC 3339 time", |v| {
    text_is(v, is_timestamp)
});
const TOOL_CALL: Member = object(
    "tool_call",
    &[
        value("args", "an object", is_object),
        name("id"),
        name("name"),
    ],
);
const TOOL_RESULT: Member = object(
    "tool_result",
    &[
        value("is_error", "true or false", |v| v.kind() == JsonKind::Bool),
        any("value"),
    ],
);

#[rustfmt::skip]
pub(crate) const fn required_members(point: Point) -> &'static [Member] {
    match point {
        Point::AgentStartup => &[AGENT, AGENT_INIT, POINT, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP],
        Point::Input => &[AGENT, INPUT, POINT, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP],
        Point::PreModelCall => &[AGENT, POINT, MESSAGES, MODEL, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP],
        Point::PostModelCall => &[AGENT, POINT, MODEL, RESPONSE, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP],
        Point::PreToolCall => &[AGENT, POINT, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP, TOOL_CALL],
        Point::PostToolCall => &[AGENT, POINT, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP, TOOL_CALL, TOOL_RESULT],
        Point::Output => &[AGENT, POINT, OUTPUT, SEQUENCE, SESSION, SPEC, TARGET, TIMESTAMP],
        Point::AgentShutdown => &[AGENT, POINT, SEQUENCE, SESSION, SPEC, SUMMARY, TARGET, TIMESTAMP],
    }
}

/// Returns the context's point, or a message that names the first member at fault.
pub(super) fn check(context: JsonRef<'_>) -> Result<Point, String> {
    if !is_object(context) {
        return Err("the context must be an object".to_owned());
    }
    let name = context
        .get(POINT.key)
        .and_then(JsonRef::as_str)
        .unwrap_or_default();
    let point = name
        .parse()
        .map_err(|error| format!("interception_point is missing or unknown: {error}"))?;
    check_members(context, required_members(point)).map(|()| point)
}

fn check_members(parent: JsonRef<'_>, members: &[Member]) -> Result<(), String> {
    for Member {
        key,
        members,
        must_be,
        accepts,
    } in members
    {
        let value = parent.get(key).filter(|value| accepts(*value));
        let value = value.ok_or_else(|| format!("{key} must be {must_be}"))?;
        check_members(value, members).map_err(|fault| format!("{key}.{fault}"))?;
    }
    Ok(())
}

fn is_object(value: JsonRef<'_>) -> bool {
    value.kind() == JsonKind::Object
}

fn is_string(value: JsonRef<'_>) -> bool {
    value.kind() == JsonKind::String
}

fn text_is(value: JsonRef<'_>, accepts: fn(&str) -> bool) -> bool {
    value.as_str().is_some_and(|text| accepts(&text))
}

fn list_of(value: JsonRef<'_>, accepts: fn(JsonRef<'_>) -> bool) -> bool {
    value.kind() == JsonKind::Array && value.items().all(accepts)
}

fn is_message(message: JsonRef<'_>) -> bool {
    message.get("role").is_some_and(is_string) && message.get("content").is_some()
}

fn is_tool_call(call: JsonRef<'_>) -> bool {
    call.get("id").is_none_or(is_string)
        && call.get("name").is_some_and(is_string)
        && call.get("args").is_some_and(is_object)
}

fn is_framework(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
}

fn is_spec(spec: &str) -> bool {
    let number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let version = spec
        .strip_prefix("agent-hooks/")
        .and_then(|version| version.split_once('.'));
    version.is_some_and(|(major, minor)| number(major) && number(minor))
}

/// Records hold the sequence as a signed number, since an unknown one is −1.
pub(super) fn sequence(value: JsonRef<'_>) -> Option<u64> {
    value
        .as_u64()
        .filter(|sequence| i64::try_from(*sequence).is_ok())
}

pub(super) fn is_session_id(id: &str) -> bool {
    (1..=MAX_SESSION_ID).contains(&id.len())
}

/// `jiff` also reads wider ISO 8601 forms, and annotations that could carry any text to a record.
pub(super) fn is_timestamp(time: &str) -> bool {
    let laid_out = matches!(
        time.as_bytes(),
        [
            _,
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b'T' | b't',
            _,
            _,
            b':',
            _,
            _,
            b':',
            ..,
            b'Z' | b'z'
        ] | [
            _,
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b'T' | b't',
            _,
            _,
            b':',
            _,
            _,
            b':',
            ..,
            b'+' | b'-',
            _,
            _,
            b':',
            _,
            b'0'..=b'9'
        ]
    );
    laid_out && time.parse::<jiff::Timestamp>().is_ok()
}
