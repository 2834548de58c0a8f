//! The members of an event, and the step that it stands for.

use hookcell::Step;
use serde::Deserialize;

use crate::agents::event::HookEvent;
use crate::agents::payload::{EventError, Payload};
use crate::handover::McpCall;

const NAME: &str = "hook_event_name";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum EventName {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    /// The results of some tools are about to be sent to the model.
    PostToolBatch,
    Stop,
    SessionEnd,
    /// This and the next follow a `PreToolUse` that was already judged.
    PermissionRequest,
    PermissionDenied,
    #[serde(other)]
    Unknown,
}

impl EventName {
    pub fn of(payload: &Payload) -> Self {
        payload.get(NAME).unwrap_or(Self::Unknown)
    }
}

/// Empty if the event names no tool.
pub fn tool_name(payload: &Payload) -> String {
    payload.get("tool_name").unwrap_or_default()
}

pub fn decode(payload: &Payload) -> HookEvent {
    let session_id = payload.get("session_id");
    HookEvent {
        step: step(payload),
        session_id: session_id.ok_or(EventError::Missing("session_id")),
        subagent: payload.get("agent_id"),
        cwd: payload.get("cwd"),
        project: None,
        transcript: payload.get("transcript_path"),
        mcp_call: McpCall::of_agent(payload.get("tool_use_id"), &tool_name(payload)),
        exposure: None,
    }
}

fn step(payload: &Payload) -> Result<Option<Step>, EventError> {
    payload.intact()?;
    let name = payload.get(NAME).ok_or(EventError::Missing(NAME))?;
    let id: String = payload.get("tool_use_id").unwrap_or("unknown".into());
    let tool = tool_name(payload);
    let args = || match tool.as_str() {
        "" => Err(EventError::Missing("tool_name")),
        _ => payload.required("tool_input"),
    };
    let result = |key, is_error| {
        let value = payload.required(key)?;
        args().map(|args| Step::post_tool_call(&id, &tool, args, value, is_error))
    };
    Ok(Some(match name {
        // The event does not say which tools the agent has.
        EventName::SessionStart => Step::agent_startup([""; 0]),
        EventName::UserPromptSubmit => Step::input(payload.required("prompt")?),
        EventName::PreToolUse => Step::pre_tool_call(&id, &tool, args()?),
        EventName::PostToolUse => result("tool_response", false)?,
        EventName::PostToolUseFailure => result("error", true)?,
        // A turn can end without a word.
        EventName::Stop => match payload.raw("last_assistant_message") {
            Some(text) if text.get() != "null" => Step::output(text),
            _ => Step::output(""),
        },
        EventName::SessionEnd => Step::agent_shutdown("completed"),
        EventName::Unknown if payload.raw("tool_input").is_some() => {
            return Err(EventError::UnknownToolEvent(NAME));
        }
        EventName::PostToolBatch
        | EventName::PermissionRequest
        | EventName::PermissionDenied
        | EventName::Unknown => return Ok(None),
    }))
}
