//! What is judged, described as a tool call.

use std::sync::Arc;

use hookcell::{Json, Step};
use serde_json::json;

use super::message::{BLOCKED, Body, Id};
use super::object::{Object, normalized};
use super::side::Side;
use crate::telemetry::parent::Parent;

pub const CANCELLED: &str = "notifications/cancelled";
pub const ELICITATION: &str = "elicitation/create";
pub const PROGRESS: &str = "notifications/progress";
/// A request that only listens, and is answered when the server is done with it.
pub const SUBSCRIPTION: &str = "subscriptions/listen";
pub const TASK_RESULT: &str = "tasks/result";
/// The prefix of the notifications that can carry a tool's result.
pub const TASK_NOTIFICATIONS: &str = "notifications/tasks";

/// MCP's methods, and our own words for what has none.
#[rustfmt::skip]
const KNOWN: &[&str] = &[
    "completion/complete", ELICITATION, "initialize", "logging/setLevel", "ping", "prompts/get",
    "prompts/list", "resources/list", "resources/read", "resources/subscribe",
    "resources/templates/list", "resources/unsubscribe", "roots/list", "sampling/createMessage",
    "server/discover", "subscriptions/listen", "tasks/cancel", "tasks/get", "tasks/list",
    TASK_RESULT, "tasks/update", "tools/call", "tools/list",
    CANCELLED, PROGRESS, TASK_NOTIFICATIONS, "notifications/elicitation/complete",
    "notifications/initialized", "notifications/message", "notifications/prompts/list_changed",
    "notifications/resources/list_changed", "notifications/resources/updated",
    "notifications/roots/list_changed", "notifications/subscriptions/acknowledged",
    "notifications/tasks/status", "notifications/tools/list_changed",
    "error", "inputResponses", "stderr",
];

/// The tool name for what `author` wrote in a message of `method`. The prefix keeps a peer from
/// choosing a method that passes for a tool. An unknown method is the peer's own text, and the
/// name goes into the audit log, so it is left out.
pub fn step_name(author: Side, method: &str) -> String {
    let method = if KNOWN.contains(&method) {
        method
    } else {
        "other"
    };
    format!("mcp:{author}:{method}")
}

/// Whether a tool with this name would get whatever the policy grants to a method.
pub fn is_reserved(tool: &str) -> bool {
    let prefixes = [TASK_NOTIFICATIONS, "mcp:client:", "mcp:server:"];
    Method::of(tool).is_some() || prefixes.iter().any(|prefix| tool.starts_with(prefix))
}

/// The request that a `notifications/cancelled` is about.
pub fn cancelled_id(message: &Object) -> Option<Id> {
    Id::parse(message.object("params")?.get("requestId")?)
}

/// How a message is judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    CallTool,
    ListTools,
    ReadResource,
    /// It asks about a call that was already judged, so only its response is judged.
    Task(&'static str),
    /// The response to `initialize` or `server/discover`.
    Handshake,
    /// The response of this side to any other request, known or not.
    Other(Side),
    /// The parameters of a server's request, or of a notification.
    Params,
}

impl Method {
    const NAMED: [Self; 8] = [
        Self::CallTool,
        Self::ListTools,
        Self::ReadResource,
        Self::Task(TASK_RESULT),
        Self::Task("tasks/get"),
        Self::Task("tasks/list"),
        Self::Task("tasks/update"),
        Self::Task("tasks/cancel"),
    ];

    /// The method that has this [name](Self::name), as a lenient server would match it.
    pub fn of(name: &str) -> Option<Self> {
        let name = normalized(name);
        let mut named = Self::NAMED.into_iter();
        named.find(|method| method.name() == Some(&name))
    }

    pub fn requested_by_client(name: &str) -> Self {
        match name {
            "initialize" | "server/discover" => Self::Handshake,
            _ => Self::of(name).unwrap_or(Self::Other(Side::Server)),
        }
    }

    /// `None` for those that interceptors know by a [`step_name`].
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::CallTool => Some("tools/call"),
            Self::ListTools => Some("tools/list"),
            Self::ReadResource => Some("resources/read"),
            Self::Task(name) => Some(name),
            Self::Handshake | Self::Other(_) | Self::Params => None,
        }
    }

    /// Whether its request is judged at `pre_tool_call`.
    pub fn is_call(self) -> bool {
        matches!(self, Self::CallTool | Self::ListTools | Self::ReadResource)
    }
}

#[derive(Clone)]
pub struct Call {
    /// `tool_call.id` in its contexts, which is not the JSON-RPC id.
    pub id: String,
    /// The id by which the client's hook knows it, if the client says.
    pub hook_id: Option<String>,
    pub method: Method,
    /// The tool's name, or the method's.
    pub name: String,
    /// JSON text, as the other side got it.
    pub args: Arc<str>,
    /// The tool, as the client was last told of it.
    pub declaration: Option<Json>,
    /// The client expects a task in reply, and could not read a tool's result.
    pub wants_task: bool,
    /// The task that this request is about.
    pub task: Option<String>,
    /// What the model is told, with the result, of a rewrite of the arguments.
    pub announcement: Option<String>,
    /// The caller's span, under which its response is judged too.
    pub parent: Option<Parent>,
}

impl Call {
    /// `step` with the tool's declaration as `tools[0]`.
    pub fn with_declaration(&self, step: Step) -> Step {
        match &self.declaration {
            Some(declaration) => step.with("tools", [declaration]),
            None => step,
        }
    }

    /// The requests that the server makes of the client in `result`, or in a task's status.
    pub fn input_requests(&self, result: &Object) -> Option<Object> {
        let needs_input = matches!(self.method, Method::Task(_))
            || result.string("resultType").as_deref() == Some("input_required");
        needs_input.then(|| result.object("inputRequests"))?
    }

    pub fn takes_tool_result(&self) -> bool {
        self.method == Method::CallTool && !self.wants_task
    }

    /// A tool's error, which the model gets to read. Other methods have only protocol errors.
    pub fn refusal(&self, why: &str) -> Body {
        match self.takes_tool_result() {
            true => self.text_result(&format!("Hookcell: {why}"), true),
            false => Body::error(BLOCKED, why),
        }
    }

    /// 2026-07-28 requires `resultType`, and earlier revisions let a result have any member.
    pub fn text_result(&self, text: &str, is_error: bool) -> Body {
        let content = json!([{"type": "text", "text": text}]);
        let mut result = json!({"resultType": "complete", "content": content, "isError": is_error});
        if let Some(task) = &self.task {
            result["_meta"] = json!({"io.modelcontextprotocol/related-task": {"taskId": task}});
        }
        Body::Result(result.to_string())
    }
}
