//! The members of Gemini CLI's events, and the step that each stands for.

use hookcell::Step;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::claude_style::event::tool_name;
use crate::agents::event::{CallWithoutId, HookEvent};
use crate::agents::payload::{EventError, Payload};
use crate::handover::McpCall;

const NAME: &str = "hook_event_name";
const RESPONSE: &str = "tool_response";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum EventName {
    SessionStart,
    /// The user's prompt, with the text of each file that it names with `@`.
    BeforeAgent,
    BeforeTool,
    AfterTool,
    /// A piece of the model's reply, before it is shown.
    AfterModel,
    /// All the text of a turn, after it was shown.
    AfterAgent,
    SessionEnd,
    #[serde(other)]
    Unknown,
}

impl EventName {
    pub fn of(payload: &Payload) -> Self {
        payload.get(NAME).unwrap_or(Self::Unknown)
    }
}

#[derive(Deserialize)]
struct McpContext {
    server_name: String,
    tool_name: String,
}

#[derive(Deserialize)]
struct ToolResponse<'a> {
    #[serde(borrow, rename = "llmContent")]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<ToolError<'a>>,
}

#[derive(Deserialize)]
struct ToolError<'a> {
    #[serde(borrow)]
    message: &'a RawValue,
}

#[derive(Deserialize)]
struct ModelResponse<'a> {
    /// Without the model's thoughts.
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

pub fn decode(payload: &Payload) -> HookEvent {
    let session_id = payload.get("session_id");
    let mcp: Option<McpContext> = payload.get("mcp_context");
    let transcript: Option<String> = payload.get("transcript_path");
    HookEvent {
        step: step(payload),
        session_id: session_id.ok_or(EventError::Missing("session_id")),
        subagent: None,
        cwd: payload.get("cwd"),
        project: None,
        transcript: transcript.filter(|path| !path.is_empty()),
        mcp_call: mcp.map(|mcp| McpCall::new(None, &mcp.server_name, &mcp.tool_name)),
        exposure: None,
    }
}

pub fn call(payload: &Payload) -> Option<CallWithoutId<'_>> {
    Some(CallWithoutId {
        args: payload.raw("tool_input")?,
        session_id: payload.get("session_id")?,
        tool: payload.get("tool_name")?,
        has_run: EventName::of(payload) == EventName::AfterTool,
    })
}

/// What the model would get of a tool's result, and whether the tool failed. Of a failure it gets
/// only the error's message. `returnDisplay` goes to the screen alone.
pub fn tool_result(payload: &Payload) -> Result<(&RawValue, bool), EventError> {
    let response = serde_json::from_str(payload.required(RESPONSE)?.get());
    let ToolResponse { content, error } = response.or(Err(EventError::Missing(RESPONSE)))?;
    Ok(match error {
        Some(error) => (error.message, true),
        None => (content.unwrap_or(RawValue::NULL), false),
    })
}

fn step(payload: &Payload) -> Result<Option<Step>, EventError> {
    payload.intact()?;
    let name = payload.get(NAME).ok_or(EventError::Missing(NAME))?;
    let (id, tool) = (payload.call_id(), tool_name(payload));
    let args = || match tool.as_str() {
        "" => Err(EventError::Missing("tool_name")),
        _ => payload.required("tool_input"),
    };
    Ok(Some(match name {
        // The event does not say which tools the agent has.
        EventName::SessionStart => Step::agent_startup([""; 0]),
        EventName::BeforeAgent => Step::input(payload.required("prompt")?),
        EventName::BeforeTool => Step::pre_tool_call(id, &tool, args()?),
        EventName::AfterTool => {
            let (value, is_error) = tool_result(payload)?;
            Step::post_tool_call(id, &tool, args()?, value, is_error)
        }
        EventName::AfterModel => return Ok(model_text(payload)?.map(Step::output)),
        EventName::AfterAgent => match payload.raw("prompt_response") {
            Some(text) if text.get() != "null" => Step::output(text),
            _ => Step::output(""),
        },
        EventName::SessionEnd => Step::agent_shutdown("completed"),
        EventName::Unknown if payload.raw("tool_input").is_some() => {
            return Err(EventError::UnknownToolEvent(NAME));
        }
        EventName::Unknown => return Ok(None),
    }))
}

/// `None` for a piece with only a thought or a tool call.
fn model_text(payload: &Payload) -> Result<Option<&RawValue>, EventError> {
    let response = serde_json::from_str(payload.required("llm_response")?.get());
    let ModelResponse { text } = response.or(Err(EventError::Missing("llm_response")))?;
    Ok(text.filter(|text| text.get() != r#""""#))
}
