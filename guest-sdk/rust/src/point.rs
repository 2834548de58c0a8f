//! The interception points.

use serde::{Deserialize, Serialize};

use crate::wit::types;

/// Where in the agent's loop the host is asking. In settings it is written as in `pre_tool_call`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Point {
    /// Before the agent's first action. The target is `agent_init`.
    AgentStartup,
    /// A message reaches the agent. The target is `input`.
    Input,
    /// Before the model is called. The target is `messages`.
    PreModelCall,
    /// The model has answered. The target is `response`.
    PostModelCall,
    /// Before a tool runs. The target is its arguments.
    PreToolCall,
    /// A tool has run. The target is its result's value.
    PostToolCall,
    /// An answer leaves the agent. The target is `output`.
    Output,
    /// The session ends. The target is `summary`.
    AgentShutdown,
}

impl Point {
    /// Every point, in the order of the agent's loop.
    pub const ALL: [Self; 8] = [
        Self::AgentStartup,
        Self::Input,
        Self::PreModelCall,
        Self::PostModelCall,
        Self::PreToolCall,
        Self::PostToolCall,
        Self::Output,
        Self::AgentShutdown,
    ];

    /// The contract's name for it, as in `pre_tool_call`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AgentStartup => "agent_startup",
            Self::Input => "input",
            Self::PreModelCall => "pre_model_call",
            Self::PostModelCall => "post_model_call",
            Self::PreToolCall => "pre_tool_call",
            Self::PostToolCall => "post_tool_call",
            Self::Output => "output",
            Self::AgentShutdown => "agent_shutdown",
        }
    }

    /// Whether a verdict may transform the target here: everywhere but at start-up and shutdown.
    pub fn allows_transform(self) -> bool {
        !matches!(self, Self::AgentStartup | Self::AgentShutdown)
    }

    pub(crate) fn from_wit(point: types::Point) -> Self {
        match point {
            types::Point::AgentStartup => Self::AgentStartup,
            types::Point::Input => Self::Input,
            types::Point::PreModelCall => Self::PreModelCall,
            types::Point::PostModelCall => Self::PostModelCall,
            types::Point::PreToolCall => Self::PreToolCall,
            types::Point::PostToolCall => Self::PostToolCall,
            types::Point::Output => Self::Output,
            types::Point::AgentShutdown => Self::AgentShutdown,
        }
    }

    pub(crate) fn into_wit(self) -> types::Point {
        match self {
            Self::AgentStartup => types::Point::AgentStartup,
            Self::Input => types::Point::Input,
            Self::PreModelCall => types::Point::PreModelCall,
            Self::PostModelCall => types::Point::PostModelCall,
            Self::PreToolCall => types::Point::PreToolCall,
            Self::PostToolCall => types::Point::PostToolCall,
            Self::Output => types::Point::Output,
            Self::AgentShutdown => types::Point::AgentShutdown,
        }
    }
}
