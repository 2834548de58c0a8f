//! One level of a JSON object, as it was written.
//!
//! `Json` refuses a whole document for one duplicate key in it. That is for the host to
//! decide, which records the deny, and passes the message on under `evaluate_only`.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use hookcell::Json;
use serde::de::{MapAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::value::RawValue;

#[derive(Clone)]
pub struct Object {
    text: String,
    members: Vec<(String, Range<usize>)>,
}

impl Object {
    /// `None` for any other value, and for an object that names a member twice.
    pub fn parse(text: impl Into<String>) -> Option<Self> {
        let text = text.into();
        let mut reader = serde_json::Deserializer::from_str(&text);
        let members = reader.deserialize_map(MemberRanges(&text)).ok()?;
        reader.end().ok()?;
        let mut keys = HashSet::new();
        let distinct = members.iter().all(|(key, _)| keys.insert(key));
        distinct.then_some(Self { text, members })
    }

    pub fn empty() -> Self {
        Self::of([])
    }

    /// From distinct keys, and values as JSON text.
    pub fn of<'a>(members: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let (mut text, mut ranges) = ("{".to_owned(), Vec::new());
        for (key, value) in members {
            let comma = if ranges.is_empty() { "" } else { "," };
            text.extend([comma, &quoted(key), ":"]);
            ranges.push((key.to_owned(), text.len()..text.len() + value.len()));
            text.push_str(value);
        }
        text.push('}');
        Self {
            text,
            members: ranges,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Each key, with its value as JSON text.
    pub fn members(&self) -> impl Iterator<Item = (&str, &str)> {
        let members = self.members.iter();
        members.map(|(key, range)| (key.as_str(), &self.text[range.clone()]))
    }

    /// A member's JSON text, even if it is `null`.
    pub fn get_raw(&self, key: &str) -> Option<&str> {
        self.members()
            .find_map(|(name, value)| (name == key).then_some(value))
    }

    /// A member's JSON text, unless it is `null`, which some peers write for what is absent.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.get_raw(key).filter(|value| *value != "null")
    }

    pub fn string(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.get(key)?).ok()
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        Self::parse(self.get(key)?)
    }

    /// Whether a member is none of `keys`, but a lenient reader would take it for one.
    pub fn has_lookalike_of(&self, keys: &[&str]) -> bool {
        self.members()
            .any(|(name, _)| !keys.contains(&name) && keys.contains(&normalized(name).as_str()))
    }

    /// This object with the JSON text `value` at `key`. The rest stays as it was written.
    pub fn with(mut self, key: &str, value: &str) -> Self {
        match self.members.iter().find(|(name, _)| name == key) {
            Some((_, range)) => self.text.replace_range(range.clone(), value),
            None => {
                let comma = if self.members.is_empty() { "" } else { "," };
                let end = self.text.rfind('}').expect("an object");
                let member = format!("{comma}{}:{value}", quoted(key));
                self.text.insert_str(end, &member);
            }
        }
        Self::parse(self.text).expect("one value was exchanged")
    }

    /// This object with each member of `other`.
    pub fn with_all(self, other: &Self) -> Self {
        let members = other.members();
        members.fold(self, |whole, (key, value)| whole.with(key, value))
    }

    /// The members that are not named in `keys`, and those that are.
    pub fn split(&self, keys: &[&str]) -> (Self, Self) {
        let part = |named| {
            Self::of(
                self.members()
                    .filter(|(key, _)| keys.contains(key) == named),
            )
        };
        (part(false), part(true))
    }
}

/// A name as some readers match it: Go's ignores case, and those in C stop at a NUL.
pub fn normalized(name: &str) -> String {
    let before_nul = name.split('\0').next().unwrap_or_default();
    before_nul.to_uppercase().to_lowercase()
}

/// The JSON string with this text.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// JSON text that serializes as itself.
pub struct Verbatim<'a>(pub &'a str);

impl Serialize for Verbatim<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(self.0).map_err(serde::ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

/// Finds where in this text each member's value lies.
struct MemberRanges<'a>(&'a str);

impl<'a> Visitor<'a> for MemberRanges<'a> {
    type Value = Vec<(String, Range<usize>)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut ranges = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let key = Json::replace_lone_surrogates(key.get()).unwrap_or_else(|| key.get().into());
            let key = serde_json::from_str(&key).map_err(serde::de::Error::custom)?;
            let start = value.get().as_ptr().addr() - self.0.as_ptr().addr();
            ranges.push((key, start..start + value.get().len()));
        }
        Ok(ranges)
    }
}
