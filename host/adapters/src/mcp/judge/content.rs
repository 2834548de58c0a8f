//! Judges a result, an error or parameters as a whole, so that no copy of their data is left out.
//!
//! All of it is emitted at `post_tool_call`. Every policy that works for a server has an interceptor
//! there, while lists of allowed tools and budgets act at `pre_tool_call`.

use hookcell::{Blocked, Json, Step, printable};
use tracing::warn;

use super::tokens::Tokens;
use super::{announcements, urls};
use crate::mcp::call::{Call, Method};
use crate::mcp::message::Body;
use crate::mcp::object::{Object, Verbatim, quoted};
use crate::mcp::session::ProxySession;

/// Why content is not passed on. It displays as the end of a sentence about that content.
#[derive(Debug, thiserror::Error)]
pub enum Withheld {
    #[error("was {0}")]
    Blocked(Box<Blocked>),
    #[error("was withheld, since an interceptor rewrote it to something that MCP cannot carry")]
    Misshapen,
}

impl From<Blocked> for Withheld {
    fn from(blocked: Blocked) -> Self {
        Self::Blocked(Box::new(blocked))
    }
}

/// What `body` was rewritten to, if it was.
pub async fn judge(
    session: &ProxySession,
    call: &Call,
    body: &Body,
) -> Result<Option<Body>, Withheld> {
    let (_, text) = body.member();
    let (object, tokens) = match (body, Object::parse(text)) {
        (Body::Result(_), Some(result)) => {
            let (rest, tokens) = Tokens::set_aside(call, result);
            (Some(rest), tokens)
        }
        (_, other) => (other, Tokens::default()),
    };
    let is_empty = text == "null" || object.as_ref().is_some_and(Object::is_empty);
    if is_empty && call.method.name().is_none() {
        return Ok(None);
    }
    let is_error = matches!(body, Body::Error(_))
        || object.as_ref().and_then(|result| result.get("isError")) == Some("true");
    let shown = Verbatim(object.as_ref().map_or(text, Object::text));
    let step = Step::post_tool_call(&call.id, &call.name, Verbatim(&call.args), shown, is_error);
    let unchanged = || announcements::add(session, call, body, &[]);
    let reshape = |rewritten: &Json| match (body, object.clone()) {
        // Only an extension's method can have such a value, and nothing says what fits it.
        (Body::Result(_), None) if matches!(call.method, Method::Params | Method::Other(_)) => {
            Some(Body::Result(rewritten.to_string()))
        }
        (Body::Result(_), object) => {
            let original = tokens.put_back(object.unwrap_or_else(Object::empty));
            as_result(call, rewritten, &original, &tokens, is_error)
        }
        (Body::Error(_), object) => as_error(rewritten, &object.unwrap_or_else(Object::empty)),
    };
    let fits = |rewritten: &Json| reshape(rewritten).is_some();
    let Some(rewrite) = session.emit_for(call, step, &fits).await? else {
        return Ok(unchanged());
    };
    match reshape(&rewrite.target) {
        Some(body) => {
            Ok(announcements::add(session, call, &body, &rewrite.messages).or(Some(body)))
        }
        None if rewrite.is_best_effort => Ok(unchanged()),
        None => {
            let name = printable(&call.name);
            warn!("the content of {name} {}", Withheld::Misshapen);
            Err(Withheld::Misshapen)
        }
    }
}

/// As [`judge`], for the `params` of a request or a notification. It gives the whole message.
pub async fn judge_params(
    session: &ProxySession,
    name: &str,
    message: &Object,
) -> Result<Option<Object>, Withheld> {
    let Some(params) = message.get("params") else {
        return Ok(None);
    };
    let call = session.new_call(Method::Params, name, "{}");
    let rewritten = judge(session, &call, &Body::Result(params.to_owned())).await?;
    Ok(rewritten.map(|params| message.clone().with("params", params.member().1)))
}

fn as_result(
    call: &Call,
    rewritten: &Json,
    original: &Object,
    tokens: &Tokens,
    is_error: bool,
) -> Option<Body> {
    if let Some(text) = rewritten
        .view()
        .as_str()
        .filter(|_| call.takes_tool_result())
    {
        return Some(call.text_result(&text, is_error));
    }
    let mut result = tokens.put_back(Object::parse(rewritten.to_string())?);
    if original.get("resultType").is_some() && result.get("resultType").is_none() {
        result = result.with("resultType", &quoted("complete"));
    }
    let result = urls::restore(call, original, result);
    Some(Body::Result(result.into_text()))
}

fn as_error(rewritten: &Json, original: &Object) -> Option<Body> {
    let error = match rewritten.view().as_str() {
        Some(_) => original
            .split(&["code"])
            .1
            .with("message", rewritten.text()),
        None => Object::parse(rewritten.to_string())?,
    };
    let error = urls::restore_in_error(original, &error).unwrap_or(error);
    let is_whole =
        error.get("code")?.parse::<i64>().is_ok() && error.get("message")?.starts_with('"');
    is_whole.then(|| Body::Error(error.into_text()))
}
