//! Immutable JSON that keeps its text.
//!
//! The contract needs what a tree of decoded values loses: duplicate keys, and the exact digits of
//! a number. So a document is its text and an index into it. Reading a part is then a slice, and a
//! string is decoded only when someone asks for it.

mod canonical;
mod convert;
mod edit;
mod graft;
mod index;
mod lossy;
mod pointer;
mod string;
mod surrogates;
#[cfg(test)]
pub(crate) mod tests;
mod wide;
mod write;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use index::MayRepeat;
use index::{Document, Node};
pub use index::{JsonError, JsonKind};
pub use pointer::PointerError;
pub(crate) use pointer::tokens;
pub(crate) use write::{Unparsed, Writer};

/// A JSON value. Clones share its text.
///
/// It holds no duplicate key, lone surrogate or infinite number, and nests at most 128 levels.
/// Only the target of a [`Step`](crate::Step) that was given a lone surrogate has it in its text,
/// where it decodes as U+FFFD.
///
/// It serializes and deserializes with `serde_json` only.
#[derive(Clone)]
pub struct Json {
    document: Arc<Document>,
    id: u32,
}

/// A borrowed part of a [`Json`].
#[derive(Clone, Copy)]
pub struct JsonRef<'a> {
    document: &'a Arc<Document>,
    id: u32,
}

impl Json {
    /// Parses one JSON value.
    ///
    /// # Errors
    /// If the text is no JSON, or breaks one of the rules on [`Json`].
    pub fn parse(text: impl Into<String>) -> Result<Self, JsonError> {
        Self::parse_with(text.into(), |_| false)
    }

    pub(crate) fn parse_with(text: String, may_repeat: MayRepeat) -> Result<Self, JsonError> {
        let document = Arc::new(Document::index(text, may_repeat)?);
        Ok(Self { document, id: 0 })
    }

    /// This whole document with one top-level member set to the container `value`. No other member
    /// is parsed again.
    pub(crate) fn with_top_member(&self, key: &str, value: &str) -> Result<Self, JsonError> {
        debug_assert_eq!(self.id, 0, "a whole document");
        let document = Arc::new(self.document.with_top_member(key, value)?);
        Ok(Self { document, id: 0 })
    }

    /// `null`.
    pub fn null() -> Self {
        Self::parse("null").expect("a literal")
    }

    /// `{}`.
    pub fn empty_object() -> Self {
        Self::parse("{}").expect("a literal")
    }

    /// Borrows the value, to look inside it.
    pub fn view(&self) -> JsonRef<'_> {
        JsonRef {
            document: &self.document,
            id: self.id,
        }
    }

    /// A member of an object.
    pub fn get(&self, key: &str) -> Option<JsonRef<'_>> {
        self.view().get(key)
    }

    /// The value as it was written.
    pub fn text(&self) -> &str {
        self.view().text()
    }

    pub(crate) fn at(&self, id: u32) -> JsonRef<'_> {
        self.view().at(id)
    }
}

impl<'a> JsonRef<'a> {
    fn at(self, id: u32) -> Self {
        Self { id, ..self }
    }

    fn node(self) -> &'a Node {
        &self.document.nodes[self.id as usize]
    }

    pub(crate) fn id(self) -> u32 {
        self.id
    }

    /// Keeps this part, without copying it.
    pub fn to_json(self) -> Json {
        Json {
            document: Arc::clone(self.document),
            id: self.id,
        }
    }

    /// The value's type.
    pub fn kind(self) -> JsonKind {
        self.node().kind
    }

    /// The value as it was written.
    pub fn text(self) -> &'a str {
        &self.document.text[self.node().span()]
    }

    /// Whether this is `null`.
    pub fn is_null(self) -> bool {
        self.kind() == JsonKind::Null
    }

    /// The value, if it is a boolean.
    pub fn as_bool(self) -> Option<bool> {
        (self.kind() == JsonKind::Bool).then(|| self.text() == "true")
    }

    /// The value, if it is written as an integer that fits.
    pub fn as_u64(self) -> Option<u64> {
        self.text().parse().ok()
    }

    /// The decoded text, if this is a string.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.kind() == JsonKind::String).then(|| string::decode(self.text()))
    }

    /// A member of an object.
    pub fn get(self, key: &str) -> Option<Self> {
        let keys = self.document.sorted_keys(self.node());
        let key = key.as_bytes();
        // Trying each key beats bisection on the few members that most objects have.
        let found = if keys.len() <= 16 {
            keys.iter().position(|id| self.document.is_key(*id, key))
        } else {
            keys.binary_search_by(|id| index::utf16_order(self.document.key_bytes(*id), key))
                .ok()
        };
        found.map(|position| self.at(keys[position] + 1))
    }

    /// An item of an array.
    pub fn item(self, index: usize) -> Option<Self> {
        let items = self.document.children(self.node(), JsonKind::Array);
        items.get(index).map(|id| self.at(*id))
    }

    /// An array's items. Other values have none.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        let items = self.document.children(self.node(), JsonKind::Array);
        items.iter().map(move |id| self.at(*id))
    }

    /// An object's members, in the order written. Other values have none.
    pub fn members(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> {
        let keys = self.document.children(self.node(), JsonKind::Object);
        keys.iter()
            .map(move |id| (self.document.key(*id), self.at(id + 1)))
    }
}

/// Equal as JSON values: spacing, escapes, member order and a number's spelling do not count.
impl PartialEq for JsonRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (*self, *other);
        if a.kind() != b.kind() {
            return false;
        }
        // Only the outermost call compares text, or deep nesting would be read once per level.
        a.document.share_children(a.node(), b.document, b.node())
            || a.text() == b.text()
            || same_value(a, b)
    }
}

fn same_value(a: JsonRef<'_>, b: JsonRef<'_>) -> bool {
    match (a.kind(), b.kind()) {
        (JsonKind::String, JsonKind::String) => a.as_str() == b.as_str(),
        (JsonKind::Array, JsonKind::Array) => {
            a.items().len() == b.items().len()
                && a.items().zip(b.items()).all(|(a, b)| same_value(a, b))
        }
        (JsonKind::Object, JsonKind::Object) => {
            let matched = |(key, a)| b.get(key).is_some_and(|b| same_value(a, b));
            a.members().len() == b.members().len() && a.members().all(matched)
        }
        // Two integers that round to the same float are still two integers.
        (JsonKind::Number, JsonKind::Number) if !a.has_wide_integer() && !b.has_wide_integer() => {
            a.text().parse::<f64>() == b.text().parse::<f64>()
        }
        _ => a.text() == b.text(),
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}
