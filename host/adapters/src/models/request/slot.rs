//! One value that interceptors are shown, and the place in the request that it came from.

use std::borrow::Cow;
use std::ops::Range;

use hookcell::{Json, JsonKind, JsonRef};

use super::file::Encoding;

/// Writes what stands in for a node, around a text that is given as a JSON string.
pub type Frame = fn(node: JsonRef<'_>, text: &str) -> String;

#[derive(Clone)]
pub struct Slot {
    /// Whether it is what its part says, and not something beside that, such as a title.
    pub is_body: bool,
    node: Json,
    form: Form,
    original: Json,
    rewritten: Option<Json>,
}

/// How the value is written in its node.
#[derive(Clone)]
enum Form {
    Plain,
    /// As JSON in a string.
    Arguments,
    /// The value is an object with one member: the node, under its key.
    Member,
    File(Encoding),
    /// The value replaces the node.
    Framed(Frame),
}

impl Slot {
    fn new(node: JsonRef<'_>, form: Form, original: Json, is_body: bool) -> Self {
        Self {
            is_body,
            node: node.to_json(),
            form,
            original,
            rewritten: None,
        }
    }

    pub(super) fn plain(node: JsonRef<'_>, is_body: bool) -> Self {
        Self::new(node, Form::Plain, node.to_json(), is_body)
    }

    /// A member with its key, which can hold text too, and can tell a guard what the value is.
    pub(super) fn member(key: &str, node: JsonRef<'_>, is_body: bool) -> Self {
        let object = format!("{{{}:{}}}", Json::from(key).text(), node.text());
        let object = Json::parse_lossy(object).expect("it was a member of an object before");
        Self::new(node, Form::Member, object, is_body)
    }

    /// A call's arguments, as an object.
    pub(super) fn arguments(key: &str, node: JsonRef<'_>) -> Self {
        if node.kind() == JsonKind::Object {
            return Self::plain(node, true);
        }
        let text = node.as_str().filter(|_| key == "arguments");
        match text.and_then(|text| Json::parse_lossy(text).ok()) {
            Some(parsed) if parsed.view().kind() == JsonKind::Object => {
                Self::new(node, Form::Arguments, parsed, true)
            }
            _ => Self::member(key, node, true),
        }
    }

    pub(super) fn file(node: JsonRef<'_>, text: &str, encoding: Encoding, is_body: bool) -> Self {
        Self::new(node, Form::File(encoding), text.into(), is_body)
    }

    pub(super) fn framed(node: JsonRef<'_>, frame: Frame, text: &str) -> Self {
        Self::new(node, Form::Framed(frame), text.into(), true)
    }

    /// The value as it would go upstream now.
    pub fn value(&self) -> JsonRef<'_> {
        self.rewritten.as_ref().unwrap_or(&self.original).view()
    }

    /// Whether it is a string as it stands, and not a file or data.
    pub fn is_plain_text(&self) -> bool {
        matches!(self.form, Form::Plain) && self.value().kind() == JsonKind::String
    }

    /// Whether the request has a place for `value` here.
    pub fn fits(&self, value: JsonRef<'_>) -> bool {
        match self.form {
            Form::Member => value.members().len() == 1,
            _ => value.kind() == self.value().kind(),
        }
    }

    /// `value` must [fit](Self::fits).
    pub fn set(&mut self, value: Json) {
        self.rewritten = (value != self.original).then_some(value);
    }

    /// The value as one line of JSON, in which a string has the same escapes however it was written.
    pub fn line(&self) -> Cow<'_, str> {
        match self.value().kind() {
            JsonKind::String => self.value().canonical().into(),
            _ => self.value().compact(),
        }
    }

    pub(super) fn is_within(&self, outer: JsonRef<'_>) -> bool {
        let outer = outer.text().as_bytes().as_ptr_range();
        outer.contains(&self.node.text().as_ptr())
    }

    /// What to replace in `source`, the request's text. `None` if the slot is as it was.
    pub(super) fn edit(&self, source: &str) -> Option<(Range<usize>, String)> {
        if self.rewritten.is_none() && !matches!(self.form, Form::Framed(_)) {
            return None;
        }
        let mut span = span_in(source, self.node.view());
        let (old, new) = (self.original.view(), self.value());
        let text = match &self.form {
            Form::Plain => respelled(old, new),
            Form::Arguments => Json::from(respelled(old, new).as_str()).to_string(),
            Form::File(encoding) => Json::from(encoding.write(&new.as_str()?).as_str()).to_string(),
            Form::Framed(frame) => frame(self.node.view(), &self.line()),
            Form::Member => {
                let ((key, old), (new_key, new)) = old.members().zip(new.members()).next()?;
                if key == new_key {
                    respelled(old, new)
                } else {
                    span.start = key_span(source, span.start).start;
                    format!("{}:{}", Json::from(new_key), respelled(old, new))
                }
            }
        };
        Some((span, text))
    }
}

/// Where `node` lies in `source`, the text of a value that holds it.
fn span_in(source: &str, node: JsonRef<'_>) -> Range<usize> {
    let start = node.text().as_ptr().addr() - source.as_ptr().addr();
    start..start + node.text().len()
}

/// The key, with its quotes, of the member whose value starts at `value`.
fn key_span(source: &str, value: usize) -> Range<usize> {
    let mut quotes = source[..value].rmatch_indices('"').map(|(at, _)| at);
    let end = quotes.next().expect("a member has a key");
    // A quote within a key follows a backslash, and the one that opens it never does.
    let start = quotes.find(|at| !source[..*at].ends_with('\\'));
    start.expect("a key has two quotes")..end + 1
}

/// `source` with `edits` made. They must not overlap.
pub(super) fn splice(source: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut out, mut copied) = (String::with_capacity(source.len()), 0);
    for (span, text) in edits {
        out.push_str(&source[copied..span.start]);
        out.push_str(&text);
        copied = span.end;
    }
    out + &source[copied..]
}

/// The text of `new`, in which whatever it shares with `old` is written as it is there.
fn respelled(old: JsonRef<'_>, new: JsonRef<'_>) -> String {
    let mut edits = Vec::new();
    differences(old.text(), old, new, &mut edits);
    splice(old.text(), edits)
}

fn differences(
    source: &str,
    old: JsonRef<'_>,
    new: JsonRef<'_>,
    edits: &mut Vec<(Range<usize>, String)>,
) {
    match (old.kind(), new.kind()) {
        (JsonKind::Array, JsonKind::Array) if old.items().len() == new.items().len() => {
            for (old, new) in old.items().zip(new.items()) {
                differences(source, old, new, edits);
            }
        }
        (JsonKind::Object, JsonKind::Object) if old.members().len() == new.members().len() => {
            // A key that is gone was renamed to the next of those that are new.
            let mut renamed = new.members().filter(|(key, _)| old.get(key).is_none());
            for (key, value) in old.members() {
                if let Some(new) = new.get(key) {
                    differences(source, value, new, edits);
                } else if let Some((key, new)) = renamed.next() {
                    let span = key_span(source, span_in(source, value).start);
                    edits.push((span, Json::from(key).to_string()));
                    differences(source, value, new, edits);
                }
            }
        }
        _ if old == new => {}
        (_, JsonKind::String) => edits.push((span_in(source, old), new.canonical())),
        _ => edits.push((span_in(source, old), new.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_keeps_the_spelling_of_all_that_it_leaves() {
        let old = r#"{ "n": 1.50, "a\"\\": ["\u00e9", "x"], "z": 1e2 }"#;
        let new = r#"{"z":100,"b":["é","y"],"n":1.5}"#;
        let [old, new] = [old, new].map(|text| Json::parse(text).unwrap());
        assert_eq!(
            respelled(old.view(), new.view()),
            r#"{ "n": 1.50, "b": ["\u00e9", "y"], "z": 1e2 }"#
        );
    }
}
