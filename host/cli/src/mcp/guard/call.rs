//! A request that is judged, as a tool call.

use std::sync::Arc;

use hookcell::{Json, Step};
use serde_json::json;

use crate::mcp::message::{BLOCKED, Body};
use crate::mcp::object::loosely;

pub const TASK_RESULT: &str = "tasks/result";

/// The methods that are judged. All others pass through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    CallTool,
    ListTools,
    ReadResource,
    /// It follows up a call that was judged, so only its response is.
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
        let name = loosely(name);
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
    pub(super) id: String,
    pub(super) method: Method,
    /// The tool's name, or the method's.
    pub(super) name: String,
    /// JSON text, as the server got it.
    pub(super) args: Arc<str>,
    pub(super) declaration: Option<Json>,
    /// The client expects a task in reply, and could not read a tool's result.
    pub(super) wants_task: bool,
    /// The task that this request is about.
    pub(super) task: Option<String>,
}

impl Call {
    pub(super) fn declared(&self, step: Step) -> Step {
        match &self.declaration {
            Some(declaration) => step.with("tools", [declaration]),
            None => step,
        }
    }

    pub(super) fn takes_tool_result(&self) -> bool {
        self.method == Method::CallTool && !self.wants_task
    }

    /// A tool's error, which the model gets to read. Other methods have only protocol errors.
    pub(super) fn refusal(&self, why: &str) -> Body {
        match self.takes_tool_result() {
            true => self.text_result(&format!("Hookcell: {why}"), true),
            false => Body::error(BLOCKED, why),
        }
    }

    /// 2026-07-28 requires `resultType`, and earlier revisions let a result have any member.
    pub(super) fn text_result(&self, text: &str, is_error: bool) -> Body {
        let content = json!([{"type": "text", "text": text}]);
        let mut result = json!({"resultType": "complete", "content": content, "isError": is_error});
        if let Some(task) = &self.task {
            result["_meta"] = json!({"io.modelcontextprotocol/related-task": {"taskId": task}});
        }
        Body::Result(result.to_string())
    }
}
