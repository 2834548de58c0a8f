//! The URL that an elicitation asks a person to open.
//!
//! Interceptors see it, so that they can deny it. It usually holds a token, and would not work with a
//! mask in it, so it is put back after a rewrite.

use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::mcp::call::{Call, ELICITATION, Method, step_name};
use crate::mcp::object::Object;
use crate::mcp::side::Side;

/// The code of the error that lists the URLs to open before a request can succeed.
const URL_REQUIRED: &str = "-32042";

/// For the result or the parameters of `call`.
pub fn restore(call: &Call, original: &Object, rewritten: Object) -> Object {
    if call.method == Method::Params && call.name == step_name(Side::Server, ELICITATION) {
        return in_params(original, rewritten);
    }
    let requests = call
        .input_requests(original)
        .zip(rewritten.object("inputRequests"));
    let Some((before, after)) = requests else {
        return rewritten;
    };
    let before = HashMap::<_, _>::from_iter(before.members());
    let restored = Vec::from_iter(after.members().map(|(key, request)| {
        let restored = before.get(key).and_then(|old| in_request(old, request));
        (key, restored.unwrap_or_else(|| request.to_owned()))
    }));
    let requests = Object::of(restored.iter().map(|(key, text)| (*key, text.as_str())));
    rewritten.with("inputRequests", requests.text())
}

/// For an error. `None` if it lists no URLs.
pub fn restore_in_error(original: &Object, rewritten: &Object) -> Option<Object> {
    original.get("code").filter(|code| *code == URL_REQUIRED)?;
    let list = |data: &Object| -> Option<Vec<Object>> {
        let items: Vec<&RawValue> = serde_json::from_str(data.get("elicitations")?).ok()?;
        items.iter().map(|item| Object::parse(item.get())).collect()
    };
    let data = rewritten.object("data")?;
    let (before, after) = (list(&original.object("data")?)?, list(&data)?);
    if before.len() != after.len() {
        return None;
    }
    let pairs = before.iter().zip(after);
    let items = Vec::from_iter(pairs.map(|(old, new)| in_params(old, new).into_text()));
    let data = data.with("elicitations", &format!("[{}]", items.join(",")));
    Some(rewritten.clone().with("data", data.text()))
}

fn in_request(original: &str, rewritten: &str) -> Option<String> {
    let (original, rewritten) = (Object::parse(original)?, Object::parse(rewritten)?);
    original
        .string("method")
        .filter(|name| name == ELICITATION)?;
    let params = in_params(&original.object("params")?, rewritten.object("params")?);
    Some(rewritten.with("params", params.text()).into_text())
}

fn in_params(original: &Object, rewritten: Object) -> Object {
    match original.string("mode").as_deref() {
        Some("url") => rewritten.with_all(&original.split(&["url", "elicitationId"]).1),
        _ => rewritten,
    }
}
