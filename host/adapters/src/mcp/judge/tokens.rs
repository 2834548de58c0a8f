//! The members that only a peer's program reads: cursors, ids, versions and the like.
//!
//! They are left out of a target. Many look like secrets, and one that was masked would be of no use.

use crate::mcp::call::{Call, Method};
use crate::mcp::object::Object;

/// The keys that lead to a member.
type Path = &'static [&'static str];

const IN_ANY_MESSAGE: &[Path] = &[
    &["_meta", "progressToken"],
    &["_meta", "traceparent"],
    &["_meta", "io.modelcontextprotocol/subscriptionId"],
    &["_meta", "io.modelcontextprotocol/related-task", "taskId"],
];
const IN_PARAMS: &[Path] = &[
    &["progressToken"],
    &["progress"],
    &["total"],
    &["requestId"],
    &["elicitationId"],
    &["taskId"],
    &["cursor"],
];
const IN_OTHER_RESULTS: &[Path] = &[
    &["resultType"],
    &["ttlMs"],
    &["cacheScope"],
    &["nextCursor"],
    &["requestState"],
    &["taskId"],
    &["task", "taskId"],
];
const IN_HANDSHAKE: &[Path] = &[
    &["resultType"],
    &["ttlMs"],
    &["cacheScope"],
    &["protocolVersion"],
    &["supportedVersions"],
    &["capabilities"],
];

/// What was taken out of an object, as JSON text.
#[derive(Default)]
pub struct Tokens(Vec<(Path, String)>);

impl Tokens {
    /// Separates the result or parameters of `call` into what is to be judged, and its tokens.
    pub fn set_aside(call: &Call, mut object: Object) -> (Object, Self) {
        let own: &[Path] = match (call.method, object.string("resultType").as_deref()) {
            (Method::Params, _) => IN_PARAMS,
            (Method::Handshake, _) => IN_HANDSHAKE,
            (Method::Other(_), _) => IN_OTHER_RESULTS,
            (Method::ListTools, _) => &[&["nextCursor"]],
            (Method::Task(_), _) => &[&["nextCursor"], &["requestState"], &["taskId"]],
            (_, Some("task")) => &[&["requestState"], &["taskId"]],
            (_, Some("input_required")) => &[&["requestState"]],
            _ if call.wants_task => &[&["task", "taskId"]],
            _ => &[],
        };
        let mut tokens = Vec::new();
        for &path in own.iter().chain(IN_ANY_MESSAGE) {
            if let Some((rest, token)) = take(&object, path) {
                object = rest;
                tokens.push((path, token));
            }
        }
        (object, Self(tokens))
    }

    /// `object` with each token in its place.
    pub fn put_back(&self, object: Object) -> Object {
        let tokens = self.0.iter();
        tokens.fold(object, |object, (path, token)| put(object, path, token))
    }
}

/// A member of another type than the protocol gives it is no token, and stays to be judged.
fn is_token(key: &str, value: &str) -> bool {
    let is_number = value.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    match key {
        "capabilities" => value.starts_with('{'),
        "supportedVersions" => value.starts_with('['),
        "progress" | "total" | "ttlMs" => is_number,
        _ => is_number || value.starts_with('"'),
    }
}

/// `object` without the token at `path`, and that token. An object that held nothing else goes too.
fn take(object: &Object, path: &[&str]) -> Option<(Object, String)> {
    let (&key, deeper) = path.split_first()?;
    if deeper.is_empty() {
        let token = object.get(key).filter(|value| is_token(key, value))?;
        return Some((object.split(&[key]).0, token.to_owned()));
    }
    let (inner, token) = take(&object.object(key)?, deeper)?;
    match inner.is_empty() {
        true => Some((object.split(&[key]).0, token)),
        false => Some((object.clone().with(key, inner.text()), token)),
    }
}

fn put(object: Object, path: &[&str], token: &str) -> Object {
    match path {
        [] => object,
        [key] => object.with(key, token),
        [key, deeper @ ..] => {
            let inner = object.object(key).unwrap_or_else(Object::empty);
            object.with(key, put(inner, deeper, token).text())
        }
    }
}
