//! Builds a document's index from `jiter`'s tokens.

use std::cmp::Ordering;
use std::ops::{BitOr, Range};

use jiter::{Jiter, JiterError, Peek};

use super::string;

/// The contract's recommended bound (§12.3). It also bounds every recursion over a document.
const MAX_DEPTH: u8 = 128;
/// 2⁵³ − 1, the last integer that every JSON reader holds exactly.
pub(super) const MAX_SAFE_INTEGER: &[u8] = b"9007199254740991";
/// A context has at most a handful of members that could mirror one another.
const MAX_REPEATABLE: usize = 8;

/// The type of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "JSON's own names")]
pub enum JsonKind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// Why text was refused. It never quotes the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JsonError {
    /// The text is no JSON.
    #[error("invalid JSON: {0}")]
    Syntax(String),
    /// An object names a member twice.
    #[error("the object at byte {0} has a duplicate key")]
    DuplicateKey(usize),
    /// Arrays and objects nest too deeply.
    #[error("nested deeper than {MAX_DEPTH} levels")]
    TooDeep,
    /// A number is too large for a float.
    #[error("the number at byte {0} is not finite")]
    NotFinite(usize),
    /// The text is longer than an index can address.
    #[error("larger than 4 GiB")]
    TooLarge,
    /// A Rust value has no JSON form.
    #[error("the value cannot be written as JSON")]
    Unserializable,
}

/// Says whether the member at a path of one or two keys is likely to repeat another such member.
pub(crate) type MayRepeat = fn(&[&[u8]]) -> bool;

/// What holds for a value, or for any value inside it.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks(u8);

impl Marks {
    /// An integer beyond ±(2⁵³ − 1).
    pub const WIDE: Self = Self(1);
    /// Whitespace between tokens.
    pub const SPACED: Self = Self(2);
    /// An escape, a number or an order of keys that the canonical form may write otherwise.
    pub const RESPELLED: Self = Self(4);

    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    /// These marks if `condition` holds, else none.
    pub fn when(self, condition: bool) -> Self {
        Self(self.0 * u8::from(condition))
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub start: u32,
    pub end: u32,
    /// A container's children in `links`. An escaped key's decoded text in `keys`.
    pub first: u32,
    pub len: u32,
    pub kind: JsonKind,
    /// Levels of containers at and below this node.
    pub height: u8,
    pub marks: Marks,
}

impl Node {
    pub fn is_container(&self) -> bool {
        matches!(self.kind, JsonKind::Array | JsonKind::Object)
    }

    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub(super) struct Document {
    pub text: String,
    /// A member's value directly follows its key.
    pub nodes: Vec<Node>,
    /// For an array, its items. For an object, its keys as written, then again sorted.
    pub links: Vec<u32>,
    pub keys: String,
}

impl Document {
    pub fn index(text: String, may_repeat: MayRepeat) -> Result<Self, JsonError> {
        if u32::try_from(text.len()).is_err() {
            return Err(JsonError::TooLarge);
        }
        // One node per 12 bytes covers most documents, up to a size that is cheap to waste.
        let expected = (text.len() / 12).clamp(1, 1024);
        let mut indexer = Indexer {
            text: &text,
            tokens: Jiter::new(text.as_bytes()),
            base: 0,
            nodes: Vec::with_capacity(expected),
            links: Vec::with_capacity(expected),
            open: Vec::with_capacity(expected.min(32)),
            keys: String::new(),
            may_repeat,
            outer_key: None,
            seen: Vec::new(),
        };
        indexer.document().map_err(|stop| match stop {
            Stop::Refused(error) => error,
            Stop::Syntax(error) => {
                let at = indexer.base + error.index;
                JsonError::Syntax(format!("{} at byte {at}", error.error_type))
            }
        })?;
        let Indexer {
            nodes, links, keys, ..
        } = indexer;
        Ok(Self {
            text,
            nodes,
            links,
            keys,
        })
    }

    pub fn children(&self, node: &Node, kind: JsonKind) -> &[u32] {
        if node.kind == kind {
            &self.links[node.first as usize..][..node.len as usize]
        } else {
            &[]
        }
    }

    /// An object's keys in the order of RFC 8785.
    pub fn sorted_keys(&self, node: &Node) -> &[u32] {
        match node.kind {
            JsonKind::Object => {
                &self.links[(node.first + node.len) as usize..][..node.len as usize]
            }
            _ => &[],
        }
    }

    pub fn key(&self, id: u32) -> &str {
        let (text, span) = key_place(&self.nodes[id as usize], &self.text, &self.keys);
        &text[span]
    }

    /// As [`Self::key`], without the checks of a string's bounds.
    #[inline]
    pub fn key_bytes(&self, id: u32) -> &[u8] {
        key_bytes(&self.nodes[id as usize], &self.text, &self.keys)
    }

    /// Whether a key is `name`. Most differ in length, which takes no look at the text.
    #[inline]
    pub fn is_key(&self, id: u32, name: &[u8]) -> bool {
        let key = &self.nodes[id as usize];
        let len = match key.len {
            0 => key.end - key.start - 2,
            decoded => decoded,
        };
        len as usize == name.len() && self.key_bytes(id) == name
    }

    /// Whether two containers were found, while indexing, to have the same text.
    pub fn share_children(&self, a: &Node, other: &Self, b: &Node) -> bool {
        std::ptr::eq(self, other) && a.is_container() && (a.first, a.len) == (b.first, b.len)
    }
}

#[inline]
fn key_place<'a>(key: &Node, text: &'a str, decoded: &'a str) -> (&'a str, Range<usize>) {
    match key.len {
        0 => (text, key.start as usize + 1..key.end as usize - 1),
        len => (decoded, key.first as usize..(key.first + len) as usize),
    }
}

#[inline]
fn key_bytes<'a>(key: &Node, text: &'a str, decoded: &'a str) -> &'a [u8] {
    let (text, span) = key_place(key, text, decoded);
    &text.as_bytes()[span]
}

/// Orders by UTF-16 code unit. That is byte order, except that U+E000 to U+FFFF (lead bytes EE and
/// EF) come after the characters that need surrogates (lead bytes from F0).
#[inline]
pub(super) fn utf16_order(a: &[u8], b: &[u8]) -> Ordering {
    let rank = |byte: u8| match byte {
        0xEE | 0xEF => u16::from(byte) + 0x100,
        _ => u16::from(byte),
    };
    match a.iter().zip(b).find(|(a, b)| a != b) {
        Some((a, b)) => rank(*a).cmp(&rank(*b)),
        None => a.len().cmp(&b.len()),
    }
}

enum Stop {
    Syntax(JiterError),
    Refused(JsonError),
}

impl From<JiterError> for Stop {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

struct Indexer<'a> {
    text: &'a str,
    tokens: Jiter<'a>,
    /// Where in `text` the input of `tokens` starts.
    base: usize,
    nodes: Vec<Node>,
    links: Vec<u32>,
    /// The children of the containers that are still open.
    open: Vec<u32>,
    keys: String,
    may_repeat: MayRepeat,
    /// The key of the top-level member that is being read.
    outer_key: Option<u32>,
    /// Members that a later one may repeat.
    seen: Vec<u32>,
}

impl Indexer<'_> {
    fn document(&mut self) -> Result<(), Stop> {
        let peek = self.tokens.peek()?;
        self.value(peek, 0)?;
        Ok(self.tokens.finish()?)
    }

    fn position(&self) -> usize {
        self.base + self.tokens.current_index()
    }

    fn push(&mut self, kind: JsonKind, span: Range<usize>, marks: Marks) -> u32 {
        self.nodes.push(Node {
            start: span.start as u32,
            end: span.end as u32,
            first: 0,
            len: 0,
            kind,
            height: 0,
            marks,
        });
        self.nodes.len() as u32 - 1
    }

    fn value(&mut self, peek: Peek, depth: u8) -> Result<u32, Stop> {
        let start = self.position();
        let kind = match peek {
            Peek::Array => return self.container(JsonKind::Array, depth),
            Peek::Object => return self.container(JsonKind::Object, depth),
            Peek::Null => self.tokens.known_null().map(|()| JsonKind::Null)?,
            Peek::True | Peek::False => self.tokens.known_bool(peek).map(|_| JsonKind::Bool)?,
            Peek::String => return self.string(),
            _ => return self.number(peek),
        };
        Ok(self.push(kind, start..self.position(), Marks::default()))
    }

    /// Goes on at `position`, after a value that `tokens` has not read.
    fn skip_to(&mut self, position: usize) {
        self.base = position;
        self.tokens = Jiter::new(&self.text.as_bytes()[position..]);
    }

    fn string(&mut self) -> Result<u32, Stop> {
        let start = self.position();
        let literal = string::scan(&self.text.as_bytes()[start..]);
        match &literal {
            Some(literal) => self.skip_to(start + literal.len),
            // It says what is wrong, and where.
            None => drop(self.tokens.known_bytes()?),
        }
        let marks = Marks::RESPELLED.when(literal.is_none_or(|it| it.is_respelled));
        Ok(self.push(JsonKind::String, start..self.position(), marks))
    }

    fn number(&mut self, peek: Peek) -> Result<u32, Stop> {
        let start = self.position();
        self.tokens.known_number_bytes(peek)?;
        let literal = &self.text[start..self.position()];
        let digits = literal.trim_start_matches('-').as_bytes();
        let marks = if digits.iter().all(u8::is_ascii_digit) {
            let wide = (digits.len(), digits) > (MAX_SAFE_INTEGER.len(), MAX_SAFE_INTEGER);
            Marks::WIDE.when(wide) | Marks::RESPELLED.when(literal == "-0")
        } else if literal.parse().is_ok_and(f64::is_finite) {
            Marks::RESPELLED
        } else {
            return Err(Stop::Refused(JsonError::NotFinite(start)));
        };
        Ok(self.push(JsonKind::Number, start..self.position(), marks))
    }

    fn container(&mut self, kind: JsonKind, depth: u8) -> Result<u32, Stop> {
        if depth == MAX_DEPTH {
            return Err(Stop::Refused(JsonError::TooDeep));
        }
        let start = self.position();
        let id = self.push(kind, start..start, Marks::default());
        let mark = self.open.len();
        match kind {
            JsonKind::Array => self.array_items(depth + 1)?,
            _ => self.object_members(depth + 1)?,
        }

        let mut node = self.nodes[id as usize];
        node.end = self.position() as u32;
        node.first = self.links.len() as u32;
        node.len = (self.open.len() - mark) as u32;
        // Brackets, commas, and then each child: any more than that is whitespace.
        let mut tight = 2 + node.len.saturating_sub(1) as usize;
        for &link in &self.open[mark..] {
            let mut child = &self.nodes[link as usize];
            if kind == JsonKind::Object {
                tight += child.span().len() + 1;
                node.marks = node.marks | child.marks;
                child = &self.nodes[link as usize + 1];
            }
            tight += child.span().len();
            node.height = node.height.max(child.height);
            node.marks = node.marks | child.marks;
        }
        node.height += 1;
        node.marks = node.marks | Marks::SPACED.when(tight != node.span().len());

        self.links.extend_from_slice(&self.open[mark..]);
        if kind == JsonKind::Object {
            let name = |id: &u32| key_bytes(&self.nodes[*id as usize], self.text, &self.keys);
            let keys = &mut self.open[mark..];
            keys.sort_unstable_by(|a, b| utf16_order(name(a), name(b)));
            if keys.windows(2).any(|pair| name(&pair[0]) == name(&pair[1])) {
                return Err(Stop::Refused(JsonError::DuplicateKey(start)));
            }
            node.marks = node.marks | Marks::RESPELLED.when(!keys.is_sorted());
            self.links.extend_from_slice(keys);
        }
        self.nodes[id as usize] = node;
        self.open.truncate(mark);
        Ok(id)
    }

    fn array_items(&mut self, depth: u8) -> Result<(), Stop> {
        let mut next = self.tokens.known_array()?;
        while let Some(peek) = next {
            let item = self.value(peek, depth)?;
            self.open.push(item);
            next = self.tokens.array_step()?;
        }
        Ok(())
    }

    fn object_members(&mut self, depth: u8) -> Result<(), Stop> {
        let origin = self.text.as_ptr().addr();
        let locate = |inner: &[u8]| {
            let start = inner.as_ptr().addr() - origin;
            (start - 1..start + inner.len() + 1, inner.contains(&b'\\'))
        };
        let mut next = self.tokens.next_object_bytes()?.map(locate);
        while let Some((span, escaped)) = next {
            let key = self.push(
                JsonKind::String,
                span.clone(),
                Marks::RESPELLED.when(escaped),
            );
            if escaped {
                let decoded = string::decode(&self.text[span]);
                let node = &mut self.nodes[key as usize];
                (node.first, node.len) = (self.keys.len() as u32, decoded.len() as u32);
                self.keys.push_str(&decoded);
            }
            let peek = self.tokens.peek()?;
            if depth == 1 {
                self.outer_key = Some(key);
            }
            let name = |id: u32| key_bytes(&self.nodes[id as usize], self.text, &self.keys);
            let may_repeat = match (depth, self.outer_key) {
                (1, _) => (self.may_repeat)(&[name(key)]),
                (2, Some(outer)) => (self.may_repeat)(&[name(outer), name(key)]),
                _ => false,
            };
            if may_repeat {
                self.value_or_repeat(peek, depth)?;
            } else {
                self.value(peek, depth)?;
            }
            self.open.push(key);
            next = self.tokens.next_key_bytes()?.map(locate);
        }
        Ok(())
    }

    /// A context holds its target twice. Where the second copy is the first byte for byte, it
    /// shares the first one's children and is not read again.
    fn value_or_repeat(&mut self, peek: Peek, depth: u8) -> Result<(), Stop> {
        let start = self.position();
        let rest = &self.text.as_bytes()[start..];
        let mut earlier = self.seen.iter().map(|id| self.nodes[*id as usize]);
        let repeated = earlier.find(|node| {
            node.height <= MAX_DEPTH - depth && rest.starts_with(self.text[node.span()].as_bytes())
        });
        if let Some(node) = repeated {
            self.skip_to(start + node.span().len());
            self.nodes.push(Node {
                start: start as u32,
                end: self.base as u32,
                ..node
            });
        } else {
            // Nothing inside it may be shared. An edit finds a value's place from its offset in the
            // first copy, which would be wrong for a repeat within a repeat.
            let may_repeat = std::mem::replace(&mut self.may_repeat, |_| false);
            let id = self.value(peek, depth)?;
            self.may_repeat = may_repeat;
            // A number is left out: it does not end itself, so `1` would match the start of `12`.
            if self.nodes[id as usize].kind != JsonKind::Number && self.seen.len() < MAX_REPEATABLE
            {
                self.seen.push(id);
            }
        }
        Ok(())
    }
}
