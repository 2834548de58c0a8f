//! Judges a result or an error as a whole, so that no copy of its data is left out.

use hookcell::{Json, Step, printable};
use tracing::warn;

use crate::mcp::call::{Call, Method};
use crate::mcp::message::Body;
use crate::mcp::object::{Object, Verbatim, quoted};
use crate::mcp::session::ProxySession;

/// What the client gets in place of `body`, if anything.
pub async fn judge(session: &ProxySession, call: &Call, body: &Body) -> Option<Body> {
    let (_, text) = body.member();
    let object = Object::parse(text);
    let is_error = matches!(body, Body::Error(_))
        || object.as_ref().and_then(|result| result.get("isError")) == Some("true");
    let parts = match (body, &object) {
        (Body::Result(_), Some(result)) => set_tokens_aside(call, result),
        _ => None,
    };
    let shown = Verbatim(parts.as_ref().map_or(text, |(shown, _)| shown.text()));
    let step = Step::post_tool_call(&call.id, &call.name, Verbatim(&call.args), shown, is_error);
    let withheld = |why: &str| call.refusal(&format!("the server answered, but its answer {why}"));
    let rewritten = match session.emit(call.with_declaration(step)).await {
        Ok(rewritten) => rewritten?,
        Err(blocked) => return Some(withheld(&format!("was {blocked}"))),
    };

    let (object, tokens) = (
        object.unwrap_or_else(Object::empty),
        parts.map(|parts| parts.1),
    );
    let reshaped = match body {
        Body::Result(_) => as_result(call, &rewritten, &object, tokens, is_error),
        Body::Error(_) => as_error(&rewritten, object),
    };
    Some(reshaped.unwrap_or_else(|| {
        let why =
            "was withheld, since an interceptor rewrote it to something that MCP cannot carry";
        warn!("the answer to {} {why}", printable(&call.name));
        withheld(why)
    }))
}

/// Separates a result from the tokens that the client only hands back to the server. They look like
/// secrets, and one that was masked would be of no use.
fn set_tokens_aside(call: &Call, result: &Object) -> Option<(Object, Object)> {
    let keys: &[&str] = match (call.method, result.string("resultType").as_deref()) {
        (Method::ListTools, _) => &["nextCursor"],
        (Method::Task(_), _) => &["nextCursor", "requestState", "taskId"],
        (_, Some("task")) => &["requestState", "taskId"],
        (_, Some("input_required")) => &["requestState"],
        _ => return None,
    };
    let strings = keys
        .iter()
        .copied()
        .filter(|key| result.string(key).is_some());
    Some(result.split(&Vec::from_iter(strings)))
}

fn as_result(
    call: &Call,
    rewritten: &Json,
    original: &Object,
    tokens: Option<Object>,
    is_error: bool,
) -> Option<Body> {
    if let Some(text) = rewritten
        .view()
        .as_str()
        .filter(|_| call.takes_tool_result())
    {
        return Some(call.text_result(&text, is_error));
    }
    let mut result = Object::parse(rewritten.to_string())?;
    if original.get("resultType").is_some() && result.get("resultType").is_none() {
        result = result.with("resultType", &quoted("complete"));
    }
    if let Some(tokens) = tokens {
        result = result.with_all(&tokens);
    }
    Some(Body::Result(result.into_text()))
}

fn as_error(rewritten: &Json, original: Object) -> Option<Body> {
    let error = match rewritten.view().as_str() {
        Some(_) => original
            .split(&["code"])
            .1
            .with("message", rewritten.text()),
        None => Object::parse(rewritten.to_string())?,
    };
    let is_whole =
        error.get("code")?.parse::<i64>().is_ok() && error.get("message")?.starts_with('"');
    is_whole.then(|| Body::Error(error.into_text()))
}
