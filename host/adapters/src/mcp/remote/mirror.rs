//! The headers that repeat parts of a request's body, from 2026-07-28 on.
//!
//! They are always built from the body that goes out. A client's own would still hold a value that
//! was masked, and could hold text that nobody judged.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::prelude::{BASE64_STANDARD, Engine};
use hookcell::{Json, JsonKind, JsonRef};

use crate::mcp::judge::Judge;
use crate::mcp::object::Object;

pub const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");
const PARAM_PREFIX: &str = "mcp-param-";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

const ENCODED_START: &str = "=?base64?";
const ENCODED_END: &str = "?=";

/// The keys that lead from a tool's arguments to one value.
type Path = Vec<String>;

/// The revision that a message names, as each request does from 2026-07-28 on.
pub fn version(message: &Object) -> Option<HeaderValue> {
    let meta = message.object("params")?.object("_meta")?;
    HeaderValue::try_from(meta.string(VERSION_KEY)?).ok()
}

/// Whether this revision has mirrored headers, and neither sessions nor resumed streams.
pub fn is_stateless(version: Option<&HeaderValue>) -> bool {
    version.is_some_and(|version| version.as_bytes() >= b"2026".as_slice())
}

/// Which of a call's arguments go into which header.
pub struct Mirror(Vec<(HeaderName, Path)>);

impl Mirror {
    /// Follows the tool's schema. A client may call from a listing that it cached, so each other
    /// header that it `sent` is traced to the argument with that value, or else left out.
    pub fn new(judge: &Judge, message: &Object, sent: &HeaderMap) -> Self {
        let mut params = Vec::new();
        let Some(call) = tool_call(message) else {
            return Self(params);
        };
        let declaration = call
            .string("name")
            .and_then(|name| judge.declaration(&name));
        if let Some(schema) = declaration.as_ref().and_then(|tool| tool.get("schema")) {
            marked_in(schema, &mut Vec::new(), &mut params);
        }
        let is_new = |name: &HeaderName| params.iter().all(|(known, _)| known != name);
        let others = sent
            .keys()
            .filter(|name| name.as_str().starts_with(PARAM_PREFIX));
        let others = Vec::from_iter(others.filter(|name| is_new(name)));
        if !others.is_empty()
            && let Some(arguments) = arguments(&call)
        {
            let traced = |name: &HeaderName| Some((name.clone(), trace(&arguments, name, sent)?));
            params.extend(others.into_iter().filter_map(traced));
        }
        Self(params)
    }

    /// The headers for `message`.
    pub fn headers(&self, message: &Object) -> HeaderMap {
        let values = self.values(message).into_iter();
        HeaderMap::from_iter(values.map(|(name, text)| (name, encode(&text))))
    }

    /// A header that the client `sent` and that says something other than its `message`.
    pub fn mismatch(&self, message: &Object, sent: &HeaderMap) -> Option<HeaderName> {
        let differs = |(name, text): &(HeaderName, String)| {
            (sent.get_all(name).iter()).any(|value| !says(value, text))
        };
        let (name, _) = self.values(message).into_iter().find(differs)?;
        Some(name)
    }

    fn values(&self, message: &Object) -> Vec<(HeaderName, String)> {
        let Some(method) = message.string("method") else {
            return Vec::new();
        };
        let params = message.object("params").unwrap_or_else(Object::empty);
        let name = match method.as_str() {
            "tools/call" | "prompts/get" => params.string("name"),
            "resources/read" => params.string("uri"),
            "tasks/get" | "tasks/update" | "tasks/cancel" => params.string("taskId"),
            _ => None,
        };
        let mut values = vec![(METHOD, method)];
        values.extend(name.map(|name| (NAME, name)));
        if !self.0.is_empty()
            && let Some(arguments) = arguments(&params)
        {
            values.extend(self.0.iter().filter_map(|(name, path)| {
                let value = (path.iter()).try_fold(arguments.view(), |value, key| value.get(key));
                Some((name.clone(), plain_text(value?)?))
            }));
        }
        values
    }
}

fn tool_call(message: &Object) -> Option<Object> {
    (message.string("method")? == "tools/call").then(|| message.object("params"))?
}

fn arguments(params: &Object) -> Option<Json> {
    Json::parse_lossy(params.get("arguments")?).ok()
}

/// Finds the properties that `schema` marks with `x-mcp-header`.
fn marked_in(schema: JsonRef<'_>, path: &mut Path, found: &mut Vec<(HeaderName, Path)>) {
    let properties = schema.get("properties").into_iter();
    for (key, property) in properties.flat_map(JsonRef::members) {
        path.push(key.to_owned());
        let mark = property.get("x-mcp-header").and_then(JsonRef::as_str);
        let name = mark.and_then(|mark| HeaderName::try_from(format!("{PARAM_PREFIX}{mark}")).ok());
        found.extend(name.map(|name| (name, path.clone())));
        marked_in(property, path, found);
        path.pop();
    }
}

/// The argument that the header `name` repeats. Of several with its value, one with its name wins.
fn trace(arguments: &Json, name: &HeaderName, sent: &HeaderMap) -> Option<Path> {
    let letters = |text: &str| text.to_lowercase().replace(['-', '_'], "");
    let own_name = letters(&name.as_str()[PARAM_PREFIX.len()..]);
    let (header, mut best) = (decode(sent.get(name)?)?, None);
    let mut objects = vec![(Path::new(), arguments.view())];
    while let Some((parent, object)) = objects.pop() {
        for (key, value) in object.members() {
            let path = || [parent.as_slice(), &[key.to_owned()]].concat();
            if value.kind() == JsonKind::Object {
                objects.push((path(), value));
            } else if plain_text(value).is_some_and(|text| is_same(&text, &header)) {
                if letters(key) == own_name {
                    return Some(path());
                }
                best.get_or_insert_with(path);
            }
        }
    }
    best
}

/// `None` for a value that no header can hold.
fn plain_text(value: JsonRef<'_>) -> Option<String> {
    match value.kind() {
        JsonKind::Null | JsonKind::Array | JsonKind::Object => None,
        JsonKind::String => value.as_str().map(Into::into),
        _ => Some(value.text().to_owned()),
    }
}

fn says(header: &HeaderValue, text: &str) -> bool {
    decode(header).is_some_and(|header| is_same(&header, text))
}

/// `42.0` is the same as `42`.
fn is_same(one: &str, other: &str) -> bool {
    let number = |text: &str| text.parse::<f64>().ok();
    one == other || number(one).is_some_and(|one| Some(one) == number(other))
}

fn encode(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim() == text
        && !(text.starts_with(ENCODED_START) && text.ends_with(ENCODED_END));
    let value = match is_plain {
        true => text.to_owned(),
        false => [ENCODED_START, &BASE64_STANDARD.encode(text), ENCODED_END].concat(),
    };
    HeaderValue::try_from(value).expect("it is printable ASCII")
}

fn decode(value: &HeaderValue) -> Option<String> {
    let text = value.to_str().ok()?;
    let encoded = text.strip_prefix(ENCODED_START);
    match encoded.and_then(|rest| rest.strip_suffix(ENCODED_END)) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn only_plain_ascii_goes_unencoded() {
        for (text, header) in [
            ("eu west", "eu west"),
            ("", ""),
            ("é", "=?base64?w6k=?="),
            (" a", "=?base64?IGE=?="),
            ("a\r\nb", "=?base64?YQ0KYg==?="),
            ("=?base64??=", "=?base64?PT9iYXNlNjQ/Pz0=?="),
        ] {
            assert_eq!(encode(text), header);
            assert_eq!(decode(&encode(text)).as_deref(), Some(text));
        }
    }
}
