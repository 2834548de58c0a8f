//! Tasks, through which a tool's result comes later, in another message.
//!
//! In 2025-11-25 that is the response to `tasks/result`. In the extension that replaces it, it is a
//! member of the task's status, which `tasks/get` or a notification carries.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;

use super::results::judge;
use crate::mcp::call::{Call, Method, TASK_NOTIFICATIONS, TASK_RESULT};
use crate::mcp::message::Body;
use crate::mcp::object::{Object, quoted};
use crate::mcp::session::ProxySession;

/// Bounds the memory of a long session. The task that was least recently mentioned is forgotten.
const MAX_TASKS: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

pub struct Tasks {
    session: ProxySession,
    /// The call that started each task.
    origins: Mutex<LruCache<String, Call>>,
}

impl Tasks {
    pub fn new(session: ProxySession) -> Self {
        let origins = Mutex::new(LruCache::sparse(MAX_TASKS));
        Self { session, origins }
    }

    /// The notification for the client. `None` if it is withheld.
    pub async fn notification(&self, method: &str, message: Object) -> Option<Object> {
        let call = self
            .session
            .new_call(Method::Task(TASK_NOTIFICATIONS), method, "{}");
        match self.status(&call, message.get("params")?).await {
            None => Some(message),
            Some(Body::Result(status)) => Some(message.with("params", &status)),
            Some(Body::Error(_)) => None,
        }
    }

    /// Remembers the task that `call` started, if its result names one.
    pub fn learn(&self, call: &Call, result: &str) {
        let id = |result: Object| result.object("task").unwrap_or(result).string("taskId");
        if let Some(id) = Object::parse(result).and_then(id) {
            self.origins.lock().put(id, call.clone());
        }
    }

    /// What the client gets in place of `body`, if anything.
    pub async fn response(&self, call: &Call, body: &Body) -> Option<Body> {
        match body {
            _ if call.name == TASK_RESULT => {
                judge(&self.session, &self.origin(call.task.clone()), body).await
            }
            Body::Result(status) => self.status(call, status).await,
            Body::Error(_) => judge(&self.session, call, body).await,
        }
    }

    /// The call whose result this task holds. Tasks can outlive the process that saw them start.
    fn origin(&self, task: Option<String>) -> Call {
        let known = task
            .as_ref()
            .and_then(|id| self.origins.lock().get(id).cloned());
        let call = known.unwrap_or_else(|| {
            let args = serde_json::json!({"taskId": task}).to_string();
            self.session.new_call(Method::CallTool, TASK_RESULT, &args)
        });
        Call {
            wants_task: false,
            task,
            ..call
        }
    }

    /// Judges the tool's result in a status as that tool's, and the rest as the answer to `call`.
    async fn status(&self, call: &Call, text: &str) -> Option<Body> {
        let finished = Object::parse(text)
            .filter(|status| status.get("result").is_some() != status.get("error").is_some());
        let Some(status) = finished else {
            return judge(&self.session, call, &Body::Result(text.to_owned())).await;
        };
        let (rest, outcome) = status.split(&["result", "error"]);
        let new_rest = match judge(&self.session, call, &Body::Result(rest.text().into())).await {
            Some(Body::Result(rest)) => Object::parse(rest),
            None => None,
            refusal => return refusal,
        };
        let origin = self.origin(status.string("taskId").or_else(|| call.task.clone()));
        let body = Body::of(&outcome).expect("it has one of the two");
        let new_body = judge(&self.session, &origin, &body).await;
        if new_rest.is_none() && new_body.is_none() {
            return None;
        }
        let mut status = new_rest.unwrap_or(rest);
        // A failed task holds an error, and a refusal is a result.
        if let (Body::Error(_), Some(Body::Result(_))) = (&body, &new_body) {
            status = status.with("status", &quoted("completed"));
        }
        Some(Body::Result(
            new_body.unwrap_or(body).replacing(status).into_text(),
        ))
    }
}
