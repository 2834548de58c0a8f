//! Judges a response, and says what takes its place if it is withheld.

use serde_json::json;
use tracing::warn;

use super::content::{self, Withheld};
use super::inputs;
use super::tokens::Tokens;
use crate::mcp::call::{Call, Method};
use crate::mcp::message::Body;
use crate::mcp::object::{Object, quoted};
use crate::mcp::session::ProxySession;
use crate::mcp::side::Side;

/// What the asker gets in place of `body`, if anything.
pub async fn judge(session: &ProxySession, call: &Call, body: &Body) -> Option<Body> {
    let withheld = match judge_with_inputs(session, call, body).await {
        Ok(rewritten) => return rewritten,
        Err(withheld) => withheld,
    };
    let side = match call.method {
        Method::Other(side) => side,
        _ => Side::Server,
    };
    let why = format!("the {side} answered, but its answer {withheld}");
    let handshake = match call.method {
        Method::Handshake => bare_handshake(call, body, &withheld),
        _ => None,
    };
    handshake.or_else(|| Some(call.refusal(&why)))
}

async fn judge_with_inputs(
    session: &ProxySession,
    call: &Call,
    body: &Body,
) -> Result<Option<Body>, Withheld> {
    let rewritten = content::judge(session, call, body).await?;
    let Body::Result(result) = rewritten.as_ref().unwrap_or(body) else {
        return Ok(rewritten);
    };
    let result = inputs::judge_requests(session, call, result).await?;
    Ok(result
        .map(|result| Body::Result(result.into_text()))
        .or(rewritten))
}

/// The handshake with none of the server's text. It goes on, so that a policy which denies every name
/// that it does not know still lets its listed tools be used.
fn bare_handshake(call: &Call, body: &Body, withheld: &Withheld) -> Option<Body> {
    let original = Object::parse(body.member().1)?;
    let why = format!("what the server says of itself {withheld}");
    warn!("{why}");
    let why = quoted(&format!("Hookcell: {why}"));
    if let Body::Error(_) = body {
        // Clients tell the server's revision from the code.
        let code = original.get("code")?.parse::<i64>().ok()?.to_string();
        let error = Object::of([("code", code.as_str()), ("message", why.as_str())]);
        return Some(Body::Error(error.into_text()));
    }
    let mut bare = Object::of([("instructions", why.as_str())]);
    if original.get("serverInfo").is_some() {
        let info = json!({"name": "withheld", "version": "0"});
        bare = bare.with("serverInfo", &info.to_string());
    }
    let (_, tokens) = Tokens::set_aside(call, original);
    Some(Body::Result(tokens.put_back(bare).into_text()))
}
