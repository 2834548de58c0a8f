//! The events that the plugin sends, and the step that each stands for.

use hookcell::Step;
use serde::Deserialize;

use crate::agents::event::HookEvent;
use crate::agents::payload::{EventError, Payload};

const NAME: &str = "event";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventName {
    #[serde(rename = "session.start")]
    SessionStart,
    Prompt,
    /// Text that OpenCode adds to a prompt, such as an MCP resource.
    Context,
    /// The `read` call for a file that is attached to a prompt. The file has been read already.
    Attachment,
    #[serde(rename = "tool.before")]
    BeforeTool,
    #[serde(rename = "tool.after")]
    AfterTool,
    #[serde(rename = "tool.failed")]
    FailedTool,
    Answer,
    #[serde(rename = "session.end")]
    SessionEnd,
}

impl EventName {
    /// `None` for an event that no plugin of this version sends.
    pub fn of(payload: &Payload) -> Option<Self> {
        payload.get(NAME)
    }
}

pub fn decode(payload: &Payload) -> HookEvent {
    let session_id = payload.get("sessionID");
    HookEvent {
        step: step(payload),
        session_id: session_id.ok_or(EventError::Missing("sessionID")),
        subagent: payload.get("subagent"),
        cwd: payload.get("directory"),
        project: None,
        transcript: None,
        // In `server_tool`, nothing tells where the server's name ends.
        mcp_call: None,
        exposure: None,
    }
}

fn step(payload: &Payload) -> Result<Option<Step>, EventError> {
    payload.intact()?;
    let name = EventName::of(payload).ok_or(EventError::Missing("known name"))?;
    let id: String = payload.get("callID").unwrap_or("unknown".into());
    let tool = || {
        payload
            .get::<String>("tool")
            .ok_or(EventError::Missing("tool"))
    };
    let (args, text) = (|| payload.required("args"), || payload.required("text"));
    Ok(Some(match name {
        // The plugin is not told which tools the agent has.
        EventName::SessionStart => Step::agent_startup([""; 0]),
        // These are the arguments and the result of its parent's `task` call, and are judged there.
        EventName::Prompt | EventName::Answer if payload.raw("subagent").is_some() => {
            return Ok(None);
        }
        EventName::Prompt => Step::input(text()?),
        EventName::Context => Step::input_from("external", text()?),
        EventName::Attachment | EventName::BeforeTool => {
            Step::pre_tool_call(&id, &tool()?, args()?)
        }
        EventName::AfterTool | EventName::FailedTool => {
            let (result, failed) = (payload.required("result")?, name == EventName::FailedTool);
            Step::post_tool_call(&id, &tool()?, args()?, result, failed)
        }
        EventName::Answer => Step::output(text()?),
        EventName::SessionEnd => Step::agent_shutdown("completed"),
    }))
}
