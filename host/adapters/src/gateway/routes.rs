//! Which requests are judged, and which pass. Every other one is refused.
//!
//! A path is compared as it was sent. Nothing is decoded or resolved first, so no spelling of a
//! path can mean one route here and another upstream.

use axum::http::header::UPGRADE;
use axum::http::{HeaderMap, Method};

use super::{Api, Purpose, Refusal};

/// A refusal quotes no more of a path.
const SHOWN_CHARACTERS: usize = 200;

/// Whose API a route belongs to, and so where the client's key may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    OpenAi,
    Anthropic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    Judge(Api, Purpose),
    /// It carries no prompt and delivers no reply. It goes upstream without a body.
    Pass,
}

#[derive(Debug)]
pub struct Route<'a> {
    pub vendor: Vendor,
    pub handling: Handling,
    /// What follows the upstream's base URL.
    pub suffix: &'a str,
}

pub fn find<'a>(method: &Method, path: &'a str, headers: &HeaderMap) -> Result<Route<'a>, Refusal> {
    use {Api::*, Handling::*, Purpose::*, Vendor::*};

    if asks_for_websocket(headers) {
        let why = "a WebSocket cannot be judged: send the request over HTTP";
        return Err(Refusal::new(426, "websocket", why));
    }
    let has_id = |collection| path.strip_prefix(collection).is_some_and(is_id);
    let (vendor, handling) = match (method.as_str(), path) {
        ("POST", "/v1/chat/completions") => (OpenAi, Judge(Chat, Generate)),
        ("POST", "/v1/responses") => (OpenAi, Judge(Responses, Generate)),
        ("POST", "/v1/responses/input_tokens") => (OpenAi, Judge(Responses, CountTokens)),
        ("POST", "/v1/responses/compact") => (OpenAi, Judge(Responses, Compact)),
        ("POST", "/v1/messages") => (Anthropic, Judge(Messages, Generate)),
        ("POST", "/v1/messages/count_tokens") => (Anthropic, Judge(Messages, CountTokens)),
        ("GET" | "HEAD", "/api/hello") => (Anthropic, Pass),
        ("GET" | "HEAD", _) if path == "/v1/models" || has_id("/v1/models/") => {
            (vendor_of(headers), Pass)
        }
        ("DELETE", _) if has_id("/v1/responses/") || has_id("/v1/chat/completions/") => {
            (OpenAi, Pass)
        }
        _ => return Err(refuse(method, path)),
    };
    // OpenAI's base URL includes the version, and Anthropic's does not.
    let suffix = match vendor {
        OpenAi => &path["/v1".len()..],
        Anthropic => path,
    };
    Ok(Route {
        vendor,
        handling,
        suffix,
    })
}

/// The API in whose form the sender of a request expects an error.
pub fn error_format(path: &str, headers: &HeaderMap) -> Api {
    match path.starts_with("/v1/messages") || vendor_of(headers) == Vendor::Anthropic {
        true => Api::Messages,
        false => Api::Chat,
    }
}

/// For a path that both vendors have.
fn vendor_of(headers: &HeaderMap) -> Vendor {
    match headers.contains_key("anthropic-version") || headers.contains_key("x-api-key") {
        true => Vendor::Anthropic,
        false => Vendor::OpenAi,
    }
}

fn asks_for_websocket(headers: &HeaderMap) -> bool {
    let mut values = headers
        .get_all(UPGRADE)
        .iter()
        .flat_map(|value| value.to_str());
    values.any(|value| value.to_ascii_lowercase().contains("websocket"))
}

/// A name such as `ft:gpt-5:acme::7p4` or `meta/llama-4`, in which no server would see a way up.
fn is_id(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let text = text
        .replace("%2f", "/")
        .replace("%3a", ":")
        .replace("%40", "@");
    text.split('/').all(|segment| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:@".contains(&byte);
        !segment.is_empty() && !segment.starts_with('.') && segment.bytes().all(is_plain)
    })
}

fn refuse(method: &Method, path: &str) -> Refusal {
    let advice = match path {
        "/chat/completions" | "/responses" | "/models" => "end the client's base URL in /v1",
        _ if path.starts_with("/v1/v1/") => "take /v1 off the client's base URL",
        _ => "it may carry a prompt or deliver a reply that the gateway cannot judge",
    };
    let path = String::from_iter(path.chars().take(SHOWN_CHARACTERS));
    Refusal::unsupported(format!("{method} {path} is refused: {advice}"))
}
