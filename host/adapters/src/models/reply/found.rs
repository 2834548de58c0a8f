//! Collects the texts of one reply or event.

use std::collections::HashSet;
use std::fmt::Write;

use hookcell::{JsonKind, JsonRef};

use super::opaque::{is_label, is_opaque};
use super::{kind, number};
use crate::models::fields::member;

/// How a string relates to the part that it belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// It continues the part.
    Piece,
    /// It repeats the part from its start.
    Copy,
}

/// One thing that a reader found. A part is one text, with a name like a directory's: `0/text/`.
pub enum Finding<'a> {
    /// A string with text of a part.
    Text {
        part: String,
        kind: &'static str,
        arrival: Arrival,
        string: JsonRef<'a>,
    },
    /// A string that stands alone.
    Aside(JsonRef<'a>),
    /// A text that cannot be rewritten, such as a member's name.
    Fixed(String),
    /// Log probabilities of a part, with the tokens that were chosen and the other strings in them.
    Logprobs {
        part: String,
        arrival: Arrival,
        value: JsonRef<'a>,
        tokens: String,
        others: String,
    },
    /// A string that is emptied if a part is changed, such as audio that speaks it.
    Dependent { part: String, string: JsonRef<'a> },
    /// A signature that holds only for a part's original text.
    Signature { part: String, string: JsonRef<'a> },
    /// The parts whose names start so get no more text.
    End(String),
}

/// What a reply or an event holds.
#[derive(Default)]
pub struct Found<'a> {
    /// Each finding with its choice.
    pub findings: Vec<(usize, Finding<'a>)>,
    /// The choice that is being read.
    pub choice: usize,
    /// The number of each call of which it has a part.
    pub calls: Vec<usize>,
    /// The reader keeps some of it until the end.
    pub is_kept: bool,
    /// It ends the stream.
    pub is_last: bool,
    /// Where each claimed value starts in memory.
    claimed: HashSet<usize>,
}

/// Where a sweep is.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// Clients join the strings here to those of earlier events.
    is_delta: bool,
    /// In a list whose items have no `index`, where only the usual names of a text are joined.
    is_listed: bool,
    /// In a tool's arguments, where the model chooses the names, so that none is opaque.
    is_data: bool,
}

impl<'a> Found<'a> {
    /// Adds a finding to the choice that is being read.
    pub fn add(&mut self, finding: Finding<'a>) {
        self.findings.push((self.choice, finding));
    }

    /// Keeps sweeps out of a value, because it is judged in another way or is not the model's.
    pub fn claim(&mut self, value: JsonRef<'a>) {
        self.claimed.insert(value.text().as_ptr().addr());
    }

    /// Claims the member `key` if it is a string.
    pub fn claim_string(&mut self, object: JsonRef<'a>, key: &str) -> Option<JsonRef<'a>> {
        let string = object.get(key).filter(|it| it.kind() == JsonKind::String)?;
        self.claim(string);
        Some(string)
    }

    /// The member `key`, if it is a string, is text of `part`. Returns its size as JSON.
    pub fn text(
        &mut self,
        (object, key): (JsonRef<'a>, &str),
        part: &str,
        kind: &'static str,
        arrival: Arrival,
    ) -> usize {
        let Some(string) = self.claim_string(object, key) else {
            return 0;
        };
        self.add(Finding::Text {
            part: part.to_owned(),
            kind,
            arrival,
            string,
        });
        string.text().len() - 2
    }

    /// The member `key`, if it is a list, has log probabilities of `part`.
    pub fn logprobs(&mut self, (object, key): (JsonRef<'a>, &str), part: &str, arrival: Arrival) {
        let Some(value) = member(object, key).filter(|list| list.items().len() > 0) else {
            return;
        };
        let (mut tokens, mut others) = (String::new(), String::new());
        for entry in value.items() {
            let token = entry.get("token").and_then(JsonRef::as_str);
            tokens.extend(token.as_deref());
            let rest = entry
                .members()
                .filter(|(key, _)| *key != "token" || token.is_none());
            let rest = rest.map(|(_, value)| value);
            for value in rest.chain((entry.kind() != JsonKind::Object).then_some(entry)) {
                each_string(value, &mut |text| others.extend([text, "\n"]));
            }
        }
        self.claim(value);
        self.add(Finding::Logprobs {
            part: part.to_owned(),
            arrival,
            value,
            tokens,
            others,
        });
    }

    /// The member `key`, if it is a string, holds only while `part` is unchanged.
    pub fn dependent(&mut self, (object, key): (JsonRef<'a>, &str), part: &str) {
        if let Some(string) = self
            .claim_string(object, key)
            .filter(|it| it.text() != "\"\"")
        {
            let part = part.to_owned();
            self.add(Finding::Dependent { part, string });
        }
    }

    /// Takes each string in `value` that is neither claimed nor opaque as an aside.
    pub fn sweep(&mut self, value: JsonRef<'a>) {
        self.visit(value, &mut String::new(), Scope::default());
        self.claim(value);
    }

    /// As [`Self::sweep`], for a value that clients add to the earlier ones. Each string continues
    /// the part that is named by `prefix` and the string's path.
    pub fn sweep_delta(&mut self, value: JsonRef<'a>, prefix: &str) {
        let scope = Scope {
            is_delta: true,
            ..Scope::default()
        };
        self.visit(value, &mut prefix.to_owned(), scope);
        self.claim(value);
    }

    fn visit(&mut self, value: JsonRef<'a>, path: &mut String, scope: Scope) {
        let has_text = matches!(
            value.kind(),
            JsonKind::String | JsonKind::Array | JsonKind::Object
        );
        if !has_text || self.claimed.contains(&value.text().as_ptr().addr()) {
            return;
        }
        match value.kind() {
            JsonKind::Object => self.visit_members(value, path, scope),
            JsonKind::Array => self.visit_items(value, path, scope),
            _ if scope.is_delta && !scope.is_listed => self.add(Finding::Text {
                part: path.clone(),
                kind: kind::OTHER,
                arrival: Arrival::Piece,
                string: value,
            }),
            _ => self.add(Finding::Aside(value)),
        }
    }

    fn visit_members(&mut self, object: JsonRef<'a>, path: &mut String, scope: Scope) {
        let length = path.len();
        for (key, value) in object.members() {
            if !is_label(key) {
                self.add(Finding::Fixed(key.to_owned()));
            }
            if !scope.is_data
                && value
                    .as_str()
                    .is_some_and(|text| is_opaque(object, key, &text))
            {
                continue;
            }
            let inner = Scope {
                is_delta: scope.is_delta
                    && !matches!(key, "annotations" | "citation" | "citations"),
                is_listed: scope.is_listed && !matches!(key, "text" | "content" | "thinking"),
                is_data: scope.is_data || matches!(key, "input" | "arguments"),
            };
            if inner.is_delta {
                path.extend([key, "/"]);
            }
            self.visit(value, path, inner);
            path.truncate(length);
        }
    }

    fn visit_items(&mut self, list: JsonRef<'a>, path: &mut String, scope: Scope) {
        let length = path.len();
        for (position, item) in list.items().enumerate() {
            let index = number(item, "index");
            if scope.is_delta {
                write!(path, "{}/", index.unwrap_or(position)).expect("a string takes any text");
            }
            let is_listed = index.is_none();
            self.visit(item, path, Scope { is_listed, ..scope });
            path.truncate(length);
        }
    }
}

/// Calls `visit` with each string in `value`, at any depth.
pub fn each_string(value: JsonRef<'_>, visit: &mut dyn FnMut(&str)) {
    if let Some(text) = value.as_str() {
        visit(&text);
    }
    let children = value.items().chain(value.members().map(|(_, value)| value));
    children.for_each(|child| each_string(child, visit));
}
