//! In 2026-07-28 a server's requests come inside a result, and their answers inside a retry.
//!
//! Each is judged under the name that it would have as a message, so one rule covers every revision.

use super::content::{self, Withheld};
use crate::mcp::call::{Call, ELICITATION, Method, step_name};
use crate::mcp::message::Body;
use crate::mcp::object::Object;
use crate::mcp::session::ProxySession;
use crate::mcp::side::Side;

const REQUESTS: &str = "inputRequests";
const RESPONSES: &str = "inputResponses";

/// The `result` of `call`, if one of the requests in it was rewritten.
pub async fn judge_requests(
    session: &ProxySession,
    call: &Call,
    result: &str,
) -> Result<Option<Object>, Withheld> {
    let Some(result) = Object::parse(result) else {
        return Ok(None);
    };
    let Some(requests) = call.input_requests(&result) else {
        return Ok(None);
    };
    let mut rewrites = Vec::new();
    for (_, request) in requests.members() {
        // The result was judged as a whole, which covers a request that has no proper form.
        let request = Object::parse(request).unwrap_or_else(Object::empty);
        let name = step_name(Side::Server, &request.string("method").unwrap_or_default());
        let rewritten = content::judge_params(session, &name, &request).await?;
        rewrites.push(rewritten.map(Object::into_text));
    }
    Ok(rewritten(&requests, &rewrites).map(|requests| result.with(REQUESTS, requests.text())))
}

/// A client's `params`, if one of the answers in them was rewritten.
pub async fn judge_responses(
    session: &ProxySession,
    params: &Object,
) -> Result<Option<Object>, Withheld> {
    let Some(text) = params.get(RESPONSES) else {
        return Ok(None);
    };
    let Some(responses) = Object::parse(text) else {
        let rewritten = judge_response(session, text).await?;
        return Ok(rewritten.map(|text| params.clone().with(RESPONSES, &text)));
    };
    let mut rewrites = Vec::new();
    for (_, response) in responses.members() {
        rewrites.push(judge_response(session, response).await?);
    }
    let responses = rewritten(&responses, &rewrites);
    Ok(responses.map(|responses| params.clone().with(RESPONSES, responses.text())))
}

async fn judge_response(session: &ProxySession, text: &str) -> Result<Option<String>, Withheld> {
    // A retry does not say what it answers, but each kind of answer has a member of its own.
    let method = match Object::parse(text) {
        Some(answer) if answer.get("action").is_some() => ELICITATION,
        Some(answer) if answer.get("model").is_some() => "sampling/createMessage",
        Some(answer) if answer.get("roots").is_some() => "roots/list",
        _ => RESPONSES,
    };
    let name = step_name(Side::Client, method);
    let call = session.new_call(Method::Other(Side::Client), &name, "{}");
    let rewritten = content::judge(session, &call, &Body::Result(text.to_owned())).await?;
    Ok(rewritten.map(|body| body.member().1.to_owned()))
}

/// `object` with the new values that `rewrites` has for its members, if it has any.
fn rewritten(object: &Object, rewrites: &[Option<String>]) -> Option<Object> {
    let pairs = object.members().zip(rewrites);
    let members = pairs.map(|((key, old), new)| (key, new.as_deref().unwrap_or(old)));
    let is_changed = rewrites.iter().any(Option::is_some);
    is_changed.then(|| Object::of(members))
}
