//! Finds the tool calls that no reader took, so that none is passed over in silence.
//!
//! New formats keep arriving, so the readers can never be complete. They mark what they have read,
//! and the rest of the value is searched for anything that has the look of a call.

use std::collections::HashSet;

use hookcell::{JsonKind, JsonRef};

use super::error::FormatError;
use super::unread::{Unread, UnreadKind};
use crate::models::fields::{member, text};

/// Keys that hold a call or a list of them, in lower case and without separators.
const CALL_KEYS: [&str; 12] = [
    "functioncall",
    "functioncalls",
    "invalidtoolcalls",
    "toolcall",
    "toolcallchunks",
    "toolcalls",
    "toolinvocation",
    "toolinvocations",
    "toolrequest",
    "toolrequests",
    "tooluse",
    "tooluses",
];
/// How the `type` of a call ends, written in the same way.
const CALL_TYPE_ENDINGS: [&str; 4] = ["call", "tooluse", "invocation", "toolrequest"];
const NAME_KEYS: [&str; 6] = [
    "name",
    "tool",
    "toolname",
    "function",
    "functionname",
    "action",
];
const ARGUMENT_KEYS: [&str; 9] = [
    "actioninput",
    "args",
    "arguments",
    "input",
    "parameters",
    "params",
    "state",
    "toolargs",
    "toolinput",
];

/// Which parts of one JSON value have been read.
pub struct Coverage<'a> {
    root: JsonRef<'a>,
    /// By their offset in the root's text.
    read: HashSet<usize>,
    unread: Vec<(JsonRef<'a>, UnreadKind, FormatError)>,
}

impl<'a> Coverage<'a> {
    pub fn new(root: JsonRef<'a>) -> Self {
        Self {
            root,
            read: HashSet::new(),
            unread: Vec::new(),
        }
    }

    /// Says that `part` holds no call that goes unjudged: it is a call that was read, a tool's result
    /// or declaration, or a copy of something that is read elsewhere.
    pub fn mark_read(&mut self, part: JsonRef<'a>) {
        self.read.insert(self.offset(part));
    }

    /// Marks those of `keys` that `object` has.
    pub fn mark_members_read(&mut self, object: JsonRef<'a>, keys: &[&str]) {
        for part in keys.iter().filter_map(|key| object.get(key)) {
            self.mark_read(part);
        }
    }

    /// Reports a call in `part` that a reader saw and could not take.
    pub fn skip_call(&mut self, part: JsonRef<'a>, why: FormatError) {
        self.unread.push((part, UnreadKind::Call, why));
    }

    /// Reports a message that could not be read. Any calls in it are reported too, by the search.
    pub fn skip_message(&mut self, message: JsonRef<'a>, why: FormatError) {
        if !looks_like_call(message) {
            self.unread.push((message, UnreadKind::Message, why));
        }
    }

    /// All that was not read, in the order of the text. The root starts on `first_line`.
    pub fn finish(mut self, first_line: u64) -> Vec<Unread> {
        self.search(self.root, false);
        let mut unread = std::mem::take(&mut self.unread);
        unread.sort_by_key(|(part, ..)| self.offset(*part));
        let breaks = |text: &str| text.matches('\n').count() as u64;
        let (mut line, mut counted) = (first_line, 0);
        let locate = |(part, kind, why): (JsonRef<'a>, _, _)| {
            let offset = self.offset(part);
            line += breaks(&self.root.text()[counted..offset]);
            counted = offset;
            Unread::new(kind, line, line + breaks(part.text()), &why)
        };
        unread.into_iter().map(locate).collect()
    }

    /// A part's text is a slice of the root's, and no two parts start at the same byte.
    fn offset(&self, part: JsonRef<'a>) -> usize {
        part.text().as_ptr().addr() - self.root.text().as_ptr().addr()
    }

    fn search(&mut self, part: JsonRef<'a>, under_call_key: bool) {
        if self.read.contains(&self.offset(part)) {
            return;
        }
        let holds_something = match part.kind() {
            JsonKind::Object => part.members().len() > 0,
            // Calls that were saved as JSON in a string, as opposed to a setting such as "auto".
            JsonKind::String => part.text().contains('{'),
            _ => false,
        };
        if (under_call_key && holds_something) || looks_like_call(part) {
            return self.skip_call(part, FormatError::UnknownCall);
        }
        for item in part.items() {
            self.search(item, under_call_key);
        }
        for (key, value) in part.members() {
            self.search(value, is_one_of(key, &CALL_KEYS));
        }
    }
}

/// Whether `part` says that it is a call, or has a tool's name beside some arguments.
fn looks_like_call(part: JsonRef<'_>) -> bool {
    let mut types = ["type", "kind", "part_kind"]
        .into_iter()
        .filter_map(|key| text(part, key));
    let is_call_type = |name: String| {
        let name = String::from_iter(folded(&name));
        CALL_TYPE_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    let is_name = |(key, value): (&str, JsonRef<'_>)| {
        value.kind() == JsonKind::String && is_one_of(key, &NAME_KEYS)
    };
    let is_arguments = |(key, value): (&str, JsonRef<'_>)| {
        // A tool's declaration has `parameters` too, but they are a JSON Schema.
        let is_schema = member(value, "properties").is_some();
        let is_object = value.kind() == JsonKind::Object || value.text().starts_with("\"{");
        is_object && !is_schema && is_one_of(key, &ARGUMENT_KEYS)
    };
    types.any(is_call_type) || (part.members().any(is_name) && part.members().any(is_arguments))
}

fn is_one_of(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| folded(key).eq(name.chars()))
}

/// So that `tool_calls`, `toolCalls` and `tool-calls` are one name.
fn folded(name: &str) -> impl Iterator<Item = char> {
    let letters = name.chars().filter(char::is_ascii_alphanumeric);
    letters.map(|letter| letter.to_ascii_lowercase())
}
