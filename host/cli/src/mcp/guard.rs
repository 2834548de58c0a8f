//! Turns requests and responses into steps, and outcomes back into messages.

mod call;
mod results;
mod tasks;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hookcell::{Blocked, Json, JsonRef, Session, Step};
use parking_lot::Mutex;
use serde::Serialize;

pub use self::call::{Call, Method};
use super::message::{Body, INVALID_PARAMS};
use super::object::{Object, Verbatim};
use super::recent::Recent;
use crate::terminal;
use hookcell_adapters::location::located;

/// What the protocol adds to any request's parameters. They are no arguments.
const PROTOCOL_PARAMS: &[&str] = &["_meta", "inputResponses", "requestState"];

/// Clones share one session.
#[derive(Clone)]
pub struct Guard(Arc<Shared>);

struct Shared {
    session: Session,
    cwd: Option<String>,
    calls: AtomicU64,
    /// Each tool, as the client was last told of it.
    tools: Mutex<Recent<String, Json>>,
    /// The call that started each task.
    tasks: Mutex<Recent<String, Call>>,
}

/// A tool's definition, in the contract's terms.
#[derive(Serialize)]
struct Declaration<'a> {
    name: JsonRef<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<JsonRef<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<JsonRef<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<JsonRef<'a>>,
}

impl Guard {
    pub fn new(session: Session) -> Self {
        let cwd = std::env::current_dir().ok();
        Self(Arc::new(Shared {
            session,
            cwd: cwd.and_then(|cwd| cwd.into_os_string().into_string().ok()),
            calls: AtomicU64::new(1),
            tools: Mutex::default(),
            tasks: Mutex::default(),
        }))
    }

    /// No tool is known yet, since the server has not run.
    pub async fn start(&self) -> Result<(), Blocked> {
        self.emit(Step::agent_startup([""; 0])).await.map(drop)
    }

    pub async fn end(&self, reason: &str) {
        self.emit(Step::agent_shutdown(reason)).await.ok();
    }

    /// The request for the server, or what the client gets in its place.
    pub async fn request(&self, method: Method, message: Object) -> Result<(Call, Object), Body> {
        let invalid = |why| Body::error(INVALID_PARAMS, why);
        let params = message
            .get("params")
            .map_or(Some(Object::empty()), Object::parse);
        let params = params
            .filter(|params| !params.imitates(&["name", "arguments", "uri"]))
            .ok_or_else(|| invalid("params must be an object that names each member once"))?;
        let (args, protocol) = params.split(PROTOCOL_PARAMS);
        let mut call = self.call(method, method.name(), args.text());
        match method {
            Method::Task(_) => {
                call.task = params.string("taskId");
                return Ok((call, message));
            }
            Method::CallTool => {
                call.name = params
                    .string("name")
                    .ok_or_else(|| invalid("name must be a string"))?;
                // It would get whatever the policy grants to that method.
                if Method::of(&call.name).is_some() || Self::covers_notification(&call.name) {
                    return Err(invalid("a tool cannot have the name of a method"));
                }
                call.args = params.get("arguments").unwrap_or("{}").into();
                call.wants_task = params.get("task").is_some();
                call.declaration = self.0.tools.lock().get(&call.name).cloned();
            }
            Method::ListTools | Method::ReadResource => {}
        }

        let step = Step::pre_tool_call(&call.id, &call.name, Verbatim(&call.args));
        let rewritten = match self.emit(call.declared(step)).await {
            Ok(None) => return Ok((call, message)),
            Ok(Some(args)) => args.to_string(),
            Err(blocked) => return Err(call.refusal(&format!("this call was {blocked}"))),
        };
        let params = match method {
            Method::CallTool => params.with("arguments", &rewritten),
            _ => Object::parse(rewritten.as_str())
                .expect("the host keeps arguments an object")
                .with_all(&protocol),
        };
        call.args = rewritten.into();
        Ok((call, message.with("params", params.text())))
    }

    /// The response for the client.
    pub async fn response(&self, call: &Call, message: Object) -> Object {
        let body = Body::of(&message).expect("a response has one");
        let replacement = match call.method {
            Method::Task(_) => self.about_task(call, &body).await,
            _ => self.judge(call, &body).await,
        };
        if let Body::Result(result) = replacement.as_ref().unwrap_or(&body) {
            match call.method {
                Method::ListTools => self.learn_tools(result),
                Method::CallTool => self.learn_task(call, result),
                _ => {}
            }
        }
        match replacement {
            Some(body) => body.replacing(message),
            None => message,
        }
    }

    fn learn_tools(&self, listing: &str) {
        let Ok(listing) = Json::parse(listing).map(|json| json.quote_wide_integers()) else {
            return;
        };
        for tool in listing.get("tools").into_iter().flat_map(JsonRef::items) {
            let Some(name) = tool.get("name") else {
                continue;
            };
            let member = |key| tool.get(key).filter(|value| !value.is_null());
            let declaration = Json::of(&Declaration {
                name,
                description: member("description"),
                schema: member("inputSchema"),
                annotations: member("annotations"),
            });
            if let (Some(name), Ok(declaration)) = (name.as_str(), declaration) {
                self.0.tools.lock().insert(name.into_owned(), declaration);
            }
        }
    }

    /// A client may use a request's id again, so calls have numbers of their own.
    fn call(&self, method: Method, name: &str, args: &str) -> Call {
        Call {
            id: self.0.calls.fetch_add(1, Ordering::Relaxed).to_string(),
            method,
            name: name.to_owned(),
            args: args.into(),
            declaration: None,
            wants_task: false,
            task: None,
        }
    }

    /// The target, if it was rewritten.
    async fn emit(&self, step: Step) -> Result<Option<Json>, Blocked> {
        let step = located(step, self.0.cwd.as_deref());
        let outcome = self.0.session.emit_adapted(step).await;
        terminal::notices(&outcome);
        if outcome.proceeds() && !outcome.is_rewritten() {
            return Ok(None);
        }
        outcome.into_target().map(Some)
    }
}
