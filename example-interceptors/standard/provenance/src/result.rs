//! Parts a tool's result into what the tool returned as data, and free text.
//!
//! Only the result itself is parsed. Text inside one of its fields never is, so nobody can make up
//! a field by typing one into a message.

mod lines;
mod literal;
mod yaml;

use crate::masked::with_stand_ins;
use crate::text::{folded, name_words};
use crate::tool::Output;
use crate::value::{self, Value};
use crate::vocabulary::{LABELS, PROSE};

/// The host's limit on a context's nesting.
const MAX_DEPTH: usize = 128;

/// An unbroken run of base64 this long is a file, such as a screenshot.
const MIN_FILE: usize = 4096;

/// The keys and values of one result that are read.
const MAX_NODES: usize = 50_000;

/// Texts up to this size are also tried as YAML and as lines.
const MAX_FORMATTED: usize = 1 << 20;

pub enum Node {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn from_json(json: &str) -> Self {
        let json = with_stand_ins(json);
        literal::parse(&json).unwrap_or_else(|| Self::Text(json.into_owned()))
    }

    /// Each text in it, with the nearest key above it.
    pub fn leaves<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a str)) {
        match self {
            Self::Text(text) => visit(key, text),
            Self::List(items) => items.iter().for_each(|it| it.leaves(key, visit)),
            Self::Map(members) => members.iter().for_each(|(key, it)| it.leaves(key, visit)),
        }
    }
}

#[derive(Default)]
pub struct Parts {
    pub data: Vec<Value>,
    /// As written.
    pub texts: Vec<String>,
    nodes: usize,
}

impl Parts {
    pub fn of(result: Node, output: Output) -> Self {
        let mut parts = Self::default();
        parts.open(result, output, 0);
        parts
    }

    /// Whether some of the result was left out.
    pub fn is_cut(&self) -> bool {
        self.nodes > MAX_NODES
    }

    /// Takes the tool's own answer out of what protocols wrap it in.
    fn open(&mut self, node: Node, output: Output, depth: usize) {
        let is_block = |node: &Node| {
            match node {
            Node::Map(members) => members.iter().any(|member| {
                matches!(member, (key, Node::Text(kind)) if key == "type" && kind == "text")
            }),
            _ => false,
        }
        };
        let has_blocks = |node: &Node| matches!(node, Node::List(it) if it.iter().any(is_block));
        match node {
            node if output == Output::Foreign => self.walk(node, Field::Prose, true),
            Node::Text(text) => self.parse(text, output),
            Node::List(items) if depth < 2 && items.iter().any(is_block) => {
                for item in items {
                    match item {
                        Node::Map(members) if is_block(&item) => {
                            members.into_iter().for_each(|member| match member {
                                (key, Node::Text(text)) if key == "text" => {
                                    self.parse(text, output)
                                }
                                (_, other) => self.walk(other, Field::Prose, true),
                            });
                        }
                        other => self.walk(other, Field::Prose, false),
                    }
                }
            }
            Node::Map(members) if depth < 2 => {
                let is_alone = members.len() == 1;
                for (key, value) in members {
                    match key.as_str() {
                        "content" if depth == 0 && has_blocks(&value) => {
                            self.open(value, output, 1)
                        }
                        "structuredContent" => self.open(value, output, depth + 1),
                        "result" if is_alone => self.open(value, output, depth + 1),
                        _ => self.member(key, value, false),
                    }
                }
            }
            node => self.walk(node, Field::Data, false),
        }
    }

    fn parse(&mut self, text: String, output: Output) {
        if output == Output::Document {
            return self.text(text);
        }
        let formatted = || yaml::parse(&text).unwrap_or_else(|| lines::parse(&text, output));
        match literal::parse(&text).or_else(|| (text.len() <= MAX_FORMATTED).then(formatted)) {
            Some(node) => self.walk(node, Field::Data, false),
            None => self.text(text),
        }
    }

    fn walk(&mut self, node: Node, field: Field, all_text: bool) {
        self.nodes += 1;
        match node {
            _ if self.is_cut() => {}

            Node::Text(text) if all_text || field == Field::Prose => self.text(text),
            Node::Text(text) => match data(&text, field) {
                Some(values) => self.data.extend(values),
                None => self.text(text),
            },
            Node::List(items) => (items.into_iter()).for_each(|it| self.walk(it, field, all_text)),
            Node::Map(members) => {
                for (key, value) in members {
                    self.member(key, value, all_text);
                }
            }
        }
    }

    fn member(&mut self, key: String, value: Node, all_text: bool) {
        if self.is_cut() {
            return;
        }
        let field = Field::of(&key);
        // Some tools key their records by a name or an address.
        if !key.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
            self.walk(Node::Text(key), Field::Data, all_text);
        }
        self.walk(value, field, all_text);
    }

    fn text(&mut self, text: String) {
        let is_base64 = |c: u8| c.is_ascii_alphanumeric() || b"+/=".contains(&c);
        if text.len() < MIN_FILE || !text.bytes().all(is_base64) {
            self.texts.push(text);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Data,
    Label,
    Prose,
}

impl Field {
    pub fn of(key: &str) -> Self {
        let words = name_words(key);
        match Vec::from_iter(words.iter().map(String::as_str))[..] {
            // Many APIs put a typed entry's data there, as in `{"type": "work", "value": …}`.
            ["value"] | ["user" | "host", "name"] => Self::Data,
            [.., last] if PROSE.has_form(last) => Self::Prose,
            [.., last] if LABELS.has_form(last) => Self::Label,
            _ => Self::Data,
        }
    }
}

/// Whether it is short enough for a name, and no sentence.
fn is_short(text: &str) -> bool {
    let count = text.split_whitespace().take(10).count();
    let is_sentence = count > 2 && (text.ends_with(['.', '!', '?']) || text.contains("! "));
    let is_number = || !Value::of(&folded(text)).is_name();
    !text.contains('\n')
        && (count <= 1 || (count <= 6 && !is_sentence) || (count < 10 && is_number()))
}

/// The values of a field that holds nothing else: a name, `Ann <ann@example.com>` or a list.
fn data(text: &str, field: Field) -> Option<Vec<Value>> {
    if text.len() >= MIN_FILE || text.trim().contains('\n') {
        return None;
    }
    let text = folded(text);
    let whole = Value::of(&text);
    if !whole.is_name() {
        return (field == Field::Data).then(|| vec![whole]);
    }
    let mut values = Vec::new();
    for item in text.split([',', ';']) {
        let bracketed = item.trim().strip_suffix(['>', ')']);
        let (name, inner) = match bracketed.and_then(|it| it.rsplit_once(['<', '('])) {
            Some((name, inner)) => (Value::Name(name.to_owned()), Some(Value::of(inner))),
            None => (Value::of(item), None),
        };
        values.extend([name].into_iter().chain(inner));
    }
    let is_clean = |value: &Value| match value {
        Value::Name(name) => {
            is_short(name.trim())
                && !value::find(name).iter().any(|(_, it)| it.is_certain())
                && (!name.trim().contains(' ')
                    || value::accounts(name).iter().all(|it| it.len() < 10))
        }
        _ => field == Field::Data,
    };
    // Commas alone do not make a list of prose.
    let names = values.iter().filter(|it| it.is_name()).count();
    let is_list = names * 2 <= values.len() || text.split_whitespace().count() <= 10;
    (is_list && values.iter().all(is_clean)).then_some(values)
}
