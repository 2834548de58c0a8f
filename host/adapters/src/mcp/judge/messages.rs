//! Turns each kind of message into steps, and outcomes back into messages.

use futures_util::FutureExt;
use hookcell::{Blocked, Json, Step, printable};
use tracing::warn;

use super::content::{self, Withheld};
use super::declarations::Declarations;
use super::tasks::Tasks;
use super::{inputs, results};
use crate::mcp::call::{
    CANCELLED, Call, Method, TASK_NOTIFICATIONS, cancelled_id, is_reserved, step_name,
};
use crate::mcp::message::{BLOCKED, Body, INVALID_PARAMS};
use crate::mcp::object::{Object, Verbatim, quoted};
use crate::mcp::session::ProxySession;
use crate::mcp::side::Side;
use crate::rewrite::announcement;
use crate::telemetry::parent::{self, Parent};

/// What the protocol adds to any request's parameters. They are no arguments.
const PROTOCOL_PARAMS: &[&str] = &["_meta", "inputResponses", "requestState"];

/// Where in `_meta` Claude Code and Codex give the id that their hooks know a call by.
const CALL_ID_KEYS: &[&str] = &["claudecode/toolUseId", "callId"];

/// Puts the messages of one server and its client to the policy.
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

    /// Has the server's start-up judged, unless it has passed.
    pub async fn ensure_started(&self) -> Result<(), Blocked> {
        self.session.ensure_started().await
    }

    /// Warns of something that may happen at every call, the first time that it does.
    pub fn warn_once(&self, line: &str) {
        self.session.warn_once(line);
    }

    /// The tool, as the client was last told of it.
    pub fn declaration(&self, tool: &str) -> Option<Json> {
        self.declarations.get(tool)
    }

    /// The request for the other side, or the answer that `from` gets at once.
    pub async fn request(
        &self,
        from: Side,
        method: &str,
        message: Object,
    ) -> Result<(Call, Object), Body> {
        let caller = parent_in(&message);
        let judging = match from {
            Side::Client => self.client_request(method, message).boxed(),
            Side::Server => self.server_request(method, message).boxed(),
        };
        parent::under(caller, judging).await
    }

    async fn server_request(&self, method: &str, message: Object) -> Result<(Call, Object), Body> {
        let name = step_name(Side::Server, method);
        let message = content::judge_params(&self.session, &name, &message)
            .await
            .map_err(|withheld| Body::error(BLOCKED, &format!("this request {withheld}")))?
            .unwrap_or(message);
        let params = message.object("params").unwrap_or_else(Object::empty);
        let (args, _) = params.split(PROTOCOL_PARAMS);
        let (name, kind) = (step_name(Side::Client, method), Method::Other(Side::Client));
        Ok((self.session.new_call(kind, &name, args.text()), message))
    }

    async fn client_request(
        &self,
        name: &str,
        mut message: Object,
    ) -> Result<(Call, Object), Body> {
        let method = Method::requested_by_client(name);
        let mut params = read_params(method, &message)?;
        let mut call = self.new_call(method, name, &params)?;
        let answered = inputs::judge_responses(&self.session, &params).await;
        let refusal = |withheld| call.refusal(&format!("an answer in this request {withheld}"));
        if let Some(rewritten) = answered.map_err(refusal)? {
            message = message.with("params", rewritten.text());
            params = rewritten;
        }
        if !method.is_call() {
            return Ok((call, message));
        }

        let step = Step::pre_tool_call(&call.id, &call.name, Verbatim(&call.args));
        let rewritten = match self.session.emit_for(&call, step, &|_| true).await {
            Ok(None) => return Ok((call, message)),
            Ok(Some(rewrite)) => {
                call.announcement = announcement("this call's arguments", &rewrite.messages);
                rewrite.target.to_string()
            }
            Err(blocked) => return Err(call.refusal(&format!("this call was {blocked}"))),
        };
        let params = match method {
            Method::CallTool => params.with("arguments", &rewritten),
            _ => Object::parse(rewritten.as_str())
                .expect("the host keeps arguments an object")
                .with_all(&params.split(PROTOCOL_PARAMS).1),
        };
        call.args = rewritten.into();
        Ok((call, message.with("params", params.text())))
    }

    fn new_call(&self, method: Method, method_name: &str, params: &Object) -> Result<Call, Body> {
        if method != Method::CallTool {
            let own_name = method.name().map(str::to_owned);
            let name = own_name.unwrap_or_else(|| step_name(Side::Server, method_name));
            let (args, _) = params.split(PROTOCOL_PARAMS);
            let mut call = self.session.new_call(method, &name, args.text());
            if let Method::Task(_) = method {
                call.task = params.string("taskId");
            }
            return Ok(call);
        }
        let invalid = |why| Body::error(INVALID_PARAMS, why);
        let name = params.string("name");
        let name = name.ok_or_else(|| invalid("name must be a string"))?;
        if is_reserved(&name) {
            return Err(invalid("a tool cannot have the name of a method"));
        }
        let args = params.get("arguments").unwrap_or("{}");
        let meta = params.object("_meta").unwrap_or_else(Object::empty);
        Ok(Call {
            hook_id: CALL_ID_KEYS.iter().find_map(|key| meta.string(key)),
            wants_task: params.get("task").is_some(),
            declaration: self.declarations.get(&name),
            ..self.session.new_call(method, &name, args)
        })
    }

    /// The response for the side that made `call`.
    pub async fn response(&self, call: &Call, message: Object) -> Object {
        parent::under(call.parent, self.judge_response(call, message).boxed()).await
    }

    async fn judge_response(&self, call: &Call, message: Object) -> Object {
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

    /// The notification for the other side, or `None` if it is withheld. With no `method`, the
    /// message is an error that has no id.
    pub async fn notification(
        &self,
        from: Side,
        method: Option<&str>,
        message: Object,
    ) -> Option<Object> {
        let caller = parent_in(&message);
        parent::under(
            caller,
            self.judge_notification(from, method, message).boxed(),
        )
        .await
    }

    async fn judge_notification(
        &self,
        from: Side,
        method: Option<&str>,
        message: Object,
    ) -> Option<Object> {
        let judged = match method {
            Some(method) if from == Side::Server && method.starts_with(TASK_NOTIFICATIONS) => {
                return without_questions(self.tasks.notification(method, message)).await;
            }
            Some(method) => {
                let name = step_name(from, method);
                without_questions(content::judge_params(&self.session, &name, &message)).await
            }
            None => without_questions(self.error_without_id(from, &message)).await,
        };
        match judged {
            Ok(rewritten) => Some(rewritten.unwrap_or(message)),
            Err(_) if method == Some(CANCELLED) => bare_cancellation(message),
            Err(withheld) => {
                warn!("a notification from the {from} {withheld}");
                None
            }
        }
    }

    async fn error_without_id(
        &self,
        from: Side,
        message: &Object,
    ) -> Result<Option<Object>, Withheld> {
        let name = step_name(from, "error");
        let call = self.session.new_call(Method::Other(from), &name, "{}");
        let error = Body::of(message).expect("it has an error");
        let rewritten = content::judge(&self.session, &call, &error).await?;
        Ok(rewritten.map(|error| error.replacing(message.clone())))
    }

    /// What may be shown of some lines of the server's stderr.
    pub async fn stderr(&self, text: &str) -> Option<String> {
        self.plain_text("stderr", text).await
    }

    /// What may be shown of an HTTP error's body that is no JSON-RPC message.
    pub async fn error_page(&self, text: &str) -> Option<String> {
        self.plain_text("error", text).await
    }

    async fn plain_text(&self, kind: &str, text: &str) -> Option<String> {
        let name = step_name(Side::Server, kind);
        let call = self.session.new_call(Method::Params, &name, "{}");
        let body = Body::Result(quoted(text));
        let shown = match without_questions(content::judge(&self.session, &call, &body)).await {
            Ok(None) => return Some(text.to_owned()),
            Ok(Some(rewritten)) => rewritten,
            Err(withheld) => {
                warn!("some of the server's {kind} {withheld}");
                return None;
            }
        };
        let (_, json) = shown.member();
        Some(serde_json::from_str(json).unwrap_or_else(|_| printable(json).into_owned()))
    }
}

/// The span that a request or a notification says it belongs to.
fn parent_in(message: &Object) -> Option<Parent> {
    Parent::read(|| {
        message
            .object("params")?
            .object("_meta")?
            .string("traceparent")
    })
}

/// The parameters of a client's request. An extension's method may have a list, which counts as none.
fn read_params(method: Method, message: &Object) -> Result<Object, Body> {
    let is_judged = method.name().is_some();
    let params = match message.get("params") {
        Some(text) if is_judged || text.starts_with('{') => Object::parse(text),
        _ => Some(Object::empty()),
    };
    let keys: &[&str] = match is_judged {
        true => &["name", "arguments", "uri"],
        false => &[],
    };
    let why = "params must be an object that names each member once";
    params
        .filter(|params| !params.has_lookalike_of(keys))
        .ok_or_else(|| Body::error(INVALID_PARAMS, why))
}

/// A cancellation must arrive even if its reason may not, or the work would go on.
fn bare_cancellation(message: Object) -> Option<Object> {
    let id = cancelled_id(&message)?.to_string();
    Some(message.with("params", Object::of([("requestId", id.as_str())]).text()))
}

/// Nobody waits for a notification or a log line. A question about one would hold up all that follows
/// it, or deliver it out of order, so the deny stands.
async fn without_questions<F: Future>(judging: F) -> F::Output {
    let refuse = || Err("nobody is asked about a notification or a server's stderr".into());
    hookcell::before_each_question(judging, refuse).await
}
