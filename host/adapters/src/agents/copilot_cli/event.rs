//! The members of an event, and the step that it stands for.
//!
//! Copilot has two spellings. Its own hooks get members in camel case, and no event name. A hook from
//! Claude Code's settings gets the same members in snake case, with Claude Code's names for events and
//! tools. Both give the same step.

use std::collections::BTreeMap;
use std::path::Path;

use hookcell::Step;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use super::{arguments, session_state};
use crate::agents::event::{CallWithoutId, HookEvent};
use crate::agents::payload::{EventError, Payload};

/// A member's name in each spelling.
type Key = [&'static str; 2];

const SESSION: Key = ["sessionId", "session_id"];
const SUBAGENT: Key = ["agentId", "agent_id"];
const PARENT: Key = ["parentAgentId", "parent_agent_id"];
const TRANSCRIPT: Key = ["transcriptPath", "transcript_path"];
const TOOL: Key = ["toolName", "tool_name"];
const ARGS: Key = ["toolArgs", "tool_input"];
const RESULT: Key = ["toolResult", "tool_result"];
const RESULT_TEXT: Key = ["textResultForLlm", "text_result_for_llm"];
const NAME: &str = "hook_event_name";

/// The members that [`complete`] adds.
const ARGS_OBJECT: &str = "hookcell_args";
const ANSWER: &str = "hookcell_answer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventName {
    SessionStart,
    UserPromptSubmitted,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    AgentStop,
    SessionEnd,
    /// An event that is no step, such as a notification.
    Other,
    /// It cannot be told what is about to happen.
    Unknown,
}

impl EventName {
    pub fn of(payload: &Payload) -> Self {
        let name = payload.event().map(str::to_owned);
        let Some(name) = name.or_else(|| payload.get(NAME)) else {
            return Self::by_members(payload);
        };
        match &*name.to_ascii_lowercase() {
            "sessionstart" => Self::SessionStart,
            "userpromptsubmitted" | "userpromptsubmit" => Self::UserPromptSubmitted,
            "pretooluse" => Self::PreToolUse,
            "posttooluse" => Self::PostToolUse,
            "posttoolusefailure" => Self::PostToolUseFailure,
            "agentstop" | "stop" => Self::AgentStop,
            "sessionend" => Self::SessionEnd,
            // It follows a `preToolUse` that was already judged.
            "permissionrequest" => Self::Other,
            "userprompttransformed"
            | "notification"
            | "precompact"
            | "erroroccurred"
            | "subagentstart"
            | "subagentstop" => Self::Other,
            _ => Self::Unknown,
        }
    }

    /// For a hook whose command line has no `--event`.
    fn by_members(payload: &Payload) -> Self {
        let has = |key| payload.raw(key).is_some();
        match () {
            () if payload.intact().is_err() => Self::Unknown,
            () if has("toolResult") => Self::PostToolUse,
            () if has("toolName") && has("error") => Self::PostToolUseFailure,
            () if has("toolName") || has("toolArgs") => Self::PreToolUse,
            () if has("transformedPrompt") || has("agentName") => Self::Other,
            () if has("errorContext") || has("trigger") => Self::Other,
            () if has("prompt") => Self::UserPromptSubmitted,
            () if has("stopReason") => Self::AgentStop,
            () if has("source") => Self::SessionStart,
            () if has("reason") => Self::SessionEnd,
            () => Self::Unknown,
        }
    }
}

/// Whether Copilot sent this to Claude Code's hook. Claude Code's own events have no time, name their
/// transcript, and give each call an id.
pub fn is_from_copilot(payload: &Payload) -> bool {
    let has = |key| payload.raw(key).is_some();
    let in_snake_case = has(NAME)
        && has("session_id")
        && !has("tool_use_id")
        && (!has("transcript_path") || has("stop_reason"));
    has("timestamp") && (in_snake_case || (has("sessionId") && !has(NAME)))
}

/// The same in both spellings of one event, which Copilot stamps with one time.
pub fn id(payload: &Payload) -> Option<String> {
    Some(format!("{:?} {}", EventName::of(payload), time(payload)?))
}

/// In milliseconds since 1970.
fn time(payload: &Payload) -> Option<i64> {
    let written = || payload.get::<jiff::Timestamp>("timestamp");
    (payload.get("timestamp")).or_else(|| Some(written()?.as_millisecond()))
}

fn raw(payload: &Payload, key: Key) -> Option<&RawValue> {
    key.into_iter().find_map(|key| payload.raw(key))
}

fn get<T: DeserializeOwned>(payload: &Payload, key: Key) -> Option<T> {
    key.into_iter().find_map(|key| payload.get(key))
}

/// The tool's name in Copilot, whichever spelling the event has.
pub fn tool_name(payload: &Payload) -> Option<String> {
    let name = get::<String>(payload, TOOL).filter(|name| !name.is_empty())?;
    let names_a_file = || {
        let args = get::<BTreeMap<String, Box<RawValue>>>(payload, ARGS);
        args.is_some_and(|args| args.contains_key("path") || args.contains_key("file_path"))
    };
    let own = match name.as_str() {
        _ if payload.raw(NAME).is_none() => return Some(name),
        "Bash" => "bash",
        "Read" => "view",
        "Write" => "create",
        "Edit" if names_a_file() => "edit",
        "Edit" => arguments::APPLY_PATCH,
        "Grep" => "grep",
        "Glob" => "glob",
        "Agent" => "task",
        other => other,
    };
    Some(own.to_owned())
}

/// The arguments, if they came as a string.
pub fn args_text(payload: &Payload) -> Option<String> {
    get(payload, ARGS)
}

/// Adds what guards need and the event lacks: arguments as an object, and the text of the answer.
pub fn complete(payload: &mut Payload) {
    if let (Some(tool), Some(text)) = (tool_name(payload), args_text(payload))
        && let Ok(args) = to_raw_value(&arguments::object_of(&tool, &text))
    {
        payload.set(ARGS_OBJECT, args);
    }
    if EventName::of(payload) == EventName::AgentStop
        && raw(payload, SUBAGENT).is_none()
        && let (Some(path), Some(time)) = (get::<String>(payload, TRANSCRIPT), time(payload))
        && let Some(answer) = session_state::answer(Path::new(&path), time)
        && let Ok(answer) = to_raw_value(&answer)
    {
        payload.set(ANSWER, answer);
    }
}

/// A subagent's events carry an id of its own, but it acts within the user's session.
fn session_id(payload: &Payload) -> Result<String, EventError> {
    let own: String = get(payload, SESSION).ok_or(EventError::Missing(SESSION[0]))?;
    Ok(match get::<String>(payload, PARENT) {
        Some(parent) => session_state::session_of(&own, &parent).unwrap_or(parent),
        None => own,
    })
}

pub fn call(payload: &Payload) -> Option<CallWithoutId<'_>> {
    let (tool, args) = tool_and_args(payload).ok()?;
    Some(CallWithoutId {
        session_id: session_id(payload).ok()?,
        tool,
        args,
        has_run: EventName::of(payload) != EventName::PreToolUse,
    })
}

fn tool_and_args(payload: &Payload) -> Result<(String, &RawValue), EventError> {
    let tool = tool_name(payload).ok_or(EventError::Missing(TOOL[0]))?;
    let args = payload.raw(ARGS_OBJECT).or_else(|| raw(payload, ARGS));
    Ok((tool, args.ok_or(EventError::Missing(ARGS[0]))?))
}

pub fn decode(payload: &Payload) -> HookEvent {
    let session_id = session_id(payload);
    let usual = || session_state::transcript(session_id.as_ref().ok()?);
    let project = std::env::var("COPILOT_PROJECT_DIR").ok();
    HookEvent {
        step: step(payload),
        subagent: get(payload, SUBAGENT),
        cwd: payload.get("cwd"),
        project: project.filter(|path| Path::new(path).is_absolute()),
        transcript: get(payload, TRANSCRIPT).or_else(|| Some(usual()?.to_str()?.to_owned())),
        session_id,
        mcp_call: None,
        exposure: None,
    }
}

fn step(payload: &Payload) -> Result<Option<Step>, EventError> {
    payload.intact()?;
    let (id, is_subagent) = (payload.call_id(), raw(payload, SUBAGENT).is_some());
    let result = |value: &RawValue, is_error| {
        let (tool, args) = tool_and_args(payload)?;
        Ok::<_, EventError>(Step::post_tool_call(id, &tool, args, value, is_error))
    };
    Ok(Some(match EventName::of(payload) {
        // These two are judged as the arguments and the result of the `task` tool.
        EventName::UserPromptSubmitted | EventName::AgentStop if is_subagent => return Ok(None),
        // The event does not say which tools the agent has.
        EventName::SessionStart => Step::agent_startup([""; 0]),
        EventName::UserPromptSubmitted => Step::input(payload.required("prompt")?),
        EventName::PreToolUse => {
            let (tool, args) = tool_and_args(payload)?;
            Step::pre_tool_call(id, &tool, args)
        }
        EventName::PostToolUse => {
            let text = result_text(payload).ok_or(EventError::Missing(RESULT_TEXT[0]))?;
            result(text, is_failed_command(text.get().trim_end_matches('"')))?
        }
        EventName::PostToolUseFailure => result(payload.required("error")?, true)?,
        EventName::AgentStop => Step::output(payload.get::<String>(ANSWER).unwrap_or_default()),
        EventName::SessionEnd => {
            Step::agent_shutdown(match payload.get::<String>("reason").as_deref() {
                Some("error" | "timeout") => "error",
                Some("abort") => "cancelled",
                _ => "completed",
            })
        }
        EventName::Other => return Ok(None),
        EventName::Unknown => return Err(EventError::UnknownKind),
    }))
}

fn result_text(payload: &Payload) -> Option<&RawValue> {
    let members: BTreeMap<String, &RawValue> =
        serde_json::from_str(raw(payload, RESULT)?.get()).ok()?;
    RESULT_TEXT
        .iter()
        .find_map(|key| members.get(*key).copied())
}

/// Copilot counts every command that ran as a success, and ends its output with the exit code.
pub fn is_failed_command(output: &str) -> bool {
    let code = || {
        let (_, code) = output.strip_suffix('>')?.rsplit_once(" with exit code ")?;
        code.parse::<i32>().ok()
    };
    code().is_some_and(|code| code != 0)
}
