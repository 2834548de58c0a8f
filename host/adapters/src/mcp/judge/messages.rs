//! Turns requests and responses into steps, and outcomes back into messages.

use hookcell::Step;

use super::declarations::Declarations;
use super::results;
use super::tasks::Tasks;
use crate::mcp::call::{Call, Method, TASK_NOTIFICATIONS};
use crate::mcp::message::{Body, INVALID_PARAMS};
use crate::mcp::object::{Object, Verbatim};
use crate::mcp::session::ProxySession;

/// What the protocol adds to any request's parameters. They are no arguments.
const PROTOCOL_PARAMS: &[&str] = &["_meta", "inputResponses", "requestState"];

/// Puts the messages of one server to the policy.
pub struct Judge {
    session: ProxySession,
    declarations: Declarations,
    tasks: Tasks,
}

impl Judge {
    pub fn new(session: ProxySession) -> Self {
        Self {
            declarations: Declarations::new(),
            tasks: Tasks::new(session.clone()),
            session,
        }
    }

    /// The request for the server, or what the client gets in its place.
    pub async fn request(&self, method: Method, message: Object) -> Result<(Call, Object), Body> {
        let invalid = |why| Body::error(INVALID_PARAMS, why);
        let params = message
            .get("params")
            .map_or(Some(Object::empty()), Object::parse);
        let params = params
            .filter(|params| !params.has_lookalike_of(&["name", "arguments", "uri"]))
            .ok_or_else(|| invalid("params must be an object that names each member once"))?;
        let (args, protocol) = params.split(PROTOCOL_PARAMS);
        let mut call = self.session.new_call(method, method.name(), args.text());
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
                if Method::of(&call.name).is_some() || call.name.starts_with(TASK_NOTIFICATIONS) {
                    return Err(invalid("a tool cannot have the name of a method"));
                }
                call.args = params.get("arguments").unwrap_or("{}").into();
                call.wants_task = params.get("task").is_some();
                call.declaration = self.declarations.get(&call.name);
            }
            Method::ListTools | Method::ReadResource => {}
        }

        let step = Step::pre_tool_call(&call.id, &call.name, Verbatim(&call.args));
        let rewritten = match self.session.emit(call.with_declaration(step)).await {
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
            Method::Task(_) => self.tasks.response(call, &body).await,
            _ => results::judge(&self.session, call, &body).await,
        };
        if let Body::Result(result) = replacement.as_ref().unwrap_or(&body) {
            match call.method {
                Method::ListTools => self.declarations.learn(result),
                Method::CallTool => self.tasks.learn(call, result),
                _ => {}
            }
        }
        match replacement {
            Some(body) => body.replacing(message),
            None => message,
        }
    }

    /// The notification about a task for the client. `None` if it is withheld.
    pub async fn notification(&self, method: &str, message: Object) -> Option<Object> {
        self.tasks.notification(method, message).await
    }
}
