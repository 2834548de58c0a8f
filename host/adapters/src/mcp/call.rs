//! A request that is judged, as a tool call.

use std::sync::Arc;

use hookcell::{Json, Step};
use serde_json::json;

use super::message::{BLOCKED, Body};
use super::object::normalized;

pub const TASK_RESULT: &str = "tasks/result";
/// The prefix of the notifications that are judged, since they can carry a tool's result.
pub const TASK_NOTIFICATIONS: &str = "notifications/tasks";

/// The methods that are judged. All others pass through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    CallTool,
    ListTools,
    ReadResource,
    /// It asks about a call that was already judged, so only its response is judged.
    Task(&'static str),
}

impl Method {
    const ALL: [Self; 8] = [
        Self::CallTool,
        Self::ListTools,
        Self::ReadResource,
        Self::Task(TASK_RESULT),
        Self::Task("tasks/get"),
        Self::Task("tasks/list"),
        Self::Task("tasks/update"),
        Self::Task("tasks/cancel"),
    ];

    pub fn of(name: &str) -> Option<Self> {
        let name = normalized(name);
        Self::ALL.into_iter().find(|method| method.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::CallTool => "tools/call",
            Self::ListTools => "tools/list",
            Self::ReadResource => "resources/read",
            Self::Task(name) => name,
        }
    }
}

#[derive(Clone)]
pub struct Call {
    /// `tool_call.id` in its contexts, which is not the JSON-RPC id.
    pub id: String,
    pub method: Method,
    /// The tool's name, or the method's.
    pub name: String,
    /// JSON text, as the server got it.
    pub args: Arc<str>,
    /// The tool, as the client was last told of it.
    pub declaration: Option<Json>,
    /// The client expects a task in reply, and could not read a tool's result.
    pub wants_task: bool,
    /// The task that this request is about.
    pub task: Option<String>,
}

impl Call {
    /// `step` with the tool's declaration as `tools[0]`.
    pub fn with_declaration(&self, step: Step) -> Step {
        match &self.declaration {
            Some(declaration) => step.with("tools", [declaration]),
            None => step,
        }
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
