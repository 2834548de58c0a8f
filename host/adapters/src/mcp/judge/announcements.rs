//! Tells the model and the person that a call or its result was rewritten.
//!
//! The words go in an item of their own, after the server's, so that they never become part of a
//! file's text. The person also gets them on stderr, which clients keep as the server's log.

use hookcell::printable;
use serde_json::json;

use crate::mcp::call::{Call, Method};
use crate::mcp::message::Body;
use crate::mcp::object::{Object, quoted};
use crate::mcp::session::ProxySession;
use crate::rewrite::announcement;

/// Of the item that is added to a resource's contents.
const URI: &str = "hookcell:notice";

/// `body` with what is said of the call's arguments, and the `messages` about `body` itself. `None`
/// if there is nothing to say, or it has no place for that.
pub fn add(session: &ProxySession, call: &Call, body: &Body, messages: &[String]) -> Option<Body> {
    if !matches!(call.method, Method::CallTool | Method::ReadResource) {
        return None;
    }
    let of_result = announcement("this result", messages);
    let lines = Vec::from_iter(call.announcement.iter().cloned().chain(of_result));
    if lines.is_empty() {
        return None;
    }
    let text = lines.join("\n");
    for line in text.lines() {
        session.warn_once(&format!("{}: {line}", printable(&call.name)));
    }
    let object = Object::parse(body.member().1)?;
    match (body, call.method) {
        (Body::Error(_), _) => {
            let message = quoted(&format!("{}\n{text}", object.string("message")?));
            Some(Body::Error(object.with("message", &message).into_text()))
        }
        (_, Method::ReadResource) => {
            let item = json!({"uri": URI, "mimeType": "text/plain", "text": text});
            with_item(object, "contents", &item.to_string())
        }
        _ => {
            let item = json!({"type": "text", "text": text});
            with_item(object, "content", &item.to_string())
        }
    }
}

/// `result` with the JSON text `item` at the end of its list `key`, if it has that list.
fn with_item(result: Object, key: &str, item: &str) -> Option<Body> {
    let items = result.get(key)?.strip_prefix('[')?.strip_suffix(']')?;
    let comma = if items.trim().is_empty() { "" } else { "," };
    let list = format!("[{items}{comma}{item}]");
    Some(Body::Result(result.with(key, &list).into_text()))
}
