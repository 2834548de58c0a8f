//! What a payload means, in no agent's terms.

use std::path::PathBuf;

use hookcell::Step;
use serde_json::value::RawValue;

use crate::agents::payload::EventError;
use crate::handover::McpCall;

/// One event of a coding agent.
pub struct HookEvent {
    /// The step to judge, or `None` for an event that no interceptor sees.
    pub step: Result<Option<Step>, EventError>,
    /// The session's id.
    pub session_id: Result<String, EventError>,
    /// Set where a subagent acts. It has a conversation of its own, within the session.
    pub subagent: Option<String>,
    /// The agent's working directory, which may follow a `cd`.
    pub cwd: Option<String>,
    /// The project's root, if the agent says where it is.
    pub project: Option<String>,
    /// The file in which the agent keeps this conversation.
    pub transcript: Option<String>,
    /// Set if the event is about an MCP tool, whose server may be behind the proxy.
    pub mcp_call: Option<McpCall>,
    /// Set for an agent that can send a tool's output to its model against the policy's verdict.
    pub exposure: Option<Exposure>,
}

/// A tool call to which the agent gives no id.
pub struct CallWithoutId<'a> {
    /// The session's id.
    pub session_id: String,
    /// The tool's name.
    pub tool: String,
    /// Its arguments, in the form that a rewrite replaces.
    pub args: &'a RawValue,
    /// Whether the event brings its result.
    pub has_run: bool,
}

impl HookEvent {
    /// Where the agent works, and so where to look for a repository's policy.
    pub(crate) fn directories(&self) -> Vec<PathBuf> {
        let named = self.project.iter().chain(&self.cwd);
        named.map(PathBuf::from).collect()
    }
}

/// How an event bears on a tool's output that the policy has not cleared for the model.
///
/// Such an output is noted in the session's state, and the turn is stopped at a later event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// Any reply settles what becomes of the output. If the hook dies, the original is sent.
    UntilReplied,
    /// No reply can replace the output, so only an allow clears it.
    UnlessAllowed,
    /// The outputs so far are about to be sent, and a block stops that.
    AboutToSend,
}
