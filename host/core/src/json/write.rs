//! Writes a document from values that are already serialized, so that it is parsed only once.

use serde::Serialize;

use super::wide::may_hold_wide_integer;
use super::{Json, JsonError};

/// One value as `serde_json` wrote it. The rules on [`Json`] are checked only when it is parsed.
#[derive(Clone, Debug)]
pub(crate) struct Unparsed(String);

impl Unparsed {
    pub fn of(value: impl Serialize) -> Result<Self, JsonError> {
        serde_json::to_string(&value)
            .map(Self)
            .map_err(|_| JsonError::Unserializable)
    }

    pub fn null() -> Self {
        Self("null".to_owned())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn parse(&self) -> Result<Json, JsonError> {
        Json::parse_lossy(self.0.as_str())
    }

    /// This value with its wide integers as decimal strings. `None` if it holds none.
    pub fn with_wide_integers_quoted(&self) -> Option<Self> {
        if !may_hold_wide_integer(&self.0) {
            return None;
        }
        let json = self.parse().ok()?;
        json.view()
            .has_wide_integer()
            .then(|| Self(json.quote_wide_integers().text().to_owned()))
    }

    /// This value with `other` laid over it. Down to `depth` levels, two objects are merged by
    /// key. Anywhere else the value from `other` replaces this one's.
    pub fn merged_with(&self, other: &Self, depth: u8) -> Result<Self, JsonError> {
        Ok(Self(
            self.parse()?.view().merge(other.parse()?.view(), depth),
        ))
    }
}

/// Appends JSON to a text. Each method writes one value, or the key before one.
pub(crate) struct Writer(String);

impl Writer {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    pub fn finish(self) -> String {
        self.0
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.0.push('{');
        members(self);
        self.0.push('}');
    }

    /// Writes the JSON text `value` inside one object for each of `keys`.
    pub fn nested(&mut self, keys: &[&str], value: &str) {
        match keys {
            [] => self.raw(value),
            [key, rest @ ..] => self.object(|out| out.key(key).nested(rest, value)),
        }
    }

    pub fn key(&mut self, key: &str) -> &mut Self {
        if !self.0.ends_with('{') {
            self.0.push(',');
        }
        self.string(key);
        self.0.push(':');
        self
    }

    pub fn string(&mut self, text: &str) {
        let needs_escape = |byte| matches!(byte, b'"' | b'\\' | ..b' ');
        if text.bytes().any(needs_escape) {
            self.literal(serde_json::Value::from(text));
        } else {
            self.0.extend(["\"", text, "\""]);
        }
    }

    pub fn value(&mut self, value: &Unparsed) {
        self.raw(&value.0);
    }

    /// Writes text that is JSON already.
    pub fn raw(&mut self, json: &str) {
        self.0.push_str(json);
    }

    /// Writes something that displays as JSON, such as a number or a boolean.
    pub fn literal(&mut self, value: impl std::fmt::Display) {
        std::fmt::Write::write_fmt(&mut self.0, format_args!("{value}"))
            .expect("a string takes any text");
    }
}
