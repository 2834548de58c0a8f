//! The texts of one response: what has come of each, and what has been released.

use std::borrow::Cow;
use std::collections::HashMap;

use hookcell_core::JsonRef;
use serde::{Serialize, Serializer};

use super::boundary;

/// The kind of the answer proper.
pub(super) const TEXT: &str = "text";

/// What a named part takes in a context apart from its texts, roughly.
const PART_BYTES: usize = 24;

/// Text of one part that a verdict covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Released {
    /// The part's name, as it was pushed.
    pub part: String,
    /// What follows the part's earlier releases. It is empty only if the part has ended.
    pub text: String,
    /// This is the part's last release.
    pub ended: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Open,
    /// No more text will come.
    Ended,
    /// All of it has been released.
    Done,
}

#[derive(Serialize)]
struct Part {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "text")]
    received: String,
    #[serde(skip)]
    name: Option<String>,
    /// How many bytes have been released.
    #[serde(skip)]
    released_bytes: usize,
    /// Those bytes, once they are no longer the start of `received`.
    #[serde(skip)]
    rewritten: Option<String>,
    #[serde(skip)]
    stage: Stage,
    /// It came whole, and stands beside the other parts and not after them.
    #[serde(skip)]
    is_aside: bool,
}

impl Part {
    fn released(&self) -> &str {
        (self.rewritten.as_deref()).unwrap_or_else(|| &self.received[..self.released_bytes])
    }

    fn release(&mut self, text: &str) {
        match &mut self.rewritten {
            Some(rewritten) => rewritten.push_str(text),
            None if self.received[self.released_bytes..].starts_with(text) => {}
            None => self.rewritten = Some([self.released(), text].concat()),
        }
        self.released_bytes += text.len();
    }
}

/// The parts, in the order in which they began. At most one has no name.
///
/// It serializes as the response's `content`, which leaves out the parts that have no text.
#[derive(Default)]
pub(super) struct Parts {
    parts: Vec<Part>,
    positions: HashMap<Option<String>, usize>,
    bytes: usize,
    /// The position of the last part that has text and is no aside.
    last_with_text: usize,
    /// The position of the first part at [`Stage::Ended`].
    first_ended: Option<usize>,
    has_new_aside: bool,
    overran: bool,
}

/// For each part, its judged text that has not been released.
pub(super) struct Unreleased(Vec<String>);

impl Parts {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether text came for a part that had ended.
    pub fn overran(&self) -> bool {
        self.overran
    }

    /// Whether a part should go out now: an aside, or one that has ended while a later one has text.
    pub fn has_one_waiting(&self) -> bool {
        self.has_new_aside
            || (self.first_ended).is_some_and(|position| position < self.last_with_text)
    }

    pub fn add(&mut self, name: Option<&str>, kind: &str, chunk: &str) {
        let position = self.position(name, kind);
        if chunk.is_empty() {
            return;
        }
        let part = &mut self.parts[position];
        self.overran |= part.stage != Stage::Open;
        part.received += chunk;
        self.bytes += chunk.len();
        self.last_with_text = self.last_with_text.max(position);
    }

    pub fn add_aside(&mut self, name: &str, kind: &str, text: &str) {
        let position = self.position(Some(name), kind);
        let part = &mut self.parts[position];
        self.overran |= part.stage != Stage::Open;
        part.received += text;
        (part.stage, part.is_aside) = (Stage::Ended, true);
        self.bytes += text.len();
        self.has_new_aside = true;
    }

    pub fn end(&mut self, name: &str) {
        let position = self.position(Some(name), TEXT);
        let part = &mut self.parts[position];
        if part.stage == Stage::Open {
            part.stage = Stage::Ended;
            self.first_ended = Some(self.first_ended.map_or(position, |it| it.min(position)));
        }
    }

    fn position(&mut self, name: Option<&str>, kind: &str) -> usize {
        let position = self.positions.entry(name.map(str::to_owned));
        *position.or_insert_with(|| {
            self.bytes += name.map_or(0, |name| PART_BYTES + name.len() + kind.len());
            self.parts.push(Part {
                kind: kind.to_owned(),
                received: String::new(),
                name: name.map(str::to_owned),
                released_bytes: 0,
                rewritten: None,
                stage: Stage::Open,
                is_aside: false,
            });
            self.parts.len() - 1
        })
    }

    fn with_text(&self) -> impl Iterator<Item = (usize, &Part)> {
        (self.parts.iter().enumerate()).filter(|(_, part)| !part.received.is_empty())
    }

    /// Maps `content`, as interceptors left it, back to the parts.
    /// The error is a message for the record.
    pub fn unreleased(&mut self, content: Option<JsonRef<'_>>) -> Result<Unreleased, &'static str> {
        let texts = (self.texts_in(content.filter(|content| !content.is_null())))
            .ok_or("a transform changed the number or the form of the stream's parts")?;
        let rests = self.parts.iter().zip(&texts).map(|(part, text)| {
            let rest = text.strip_prefix(part.released())?;
            (part.stage != Stage::Done || rest.is_empty()).then(|| rest.to_owned())
        });
        let rests = rests.collect::<Option<_>>().map(Unreleased);
        rests.ok_or("a transform changed text that was already released")
    }

    /// Null empties every part. A string replaces the first part of the answer proper, and empties
    /// the others. A list must have an item for each part that interceptors were shown.
    fn texts_in<'a>(&mut self, content: Option<JsonRef<'a>>) -> Option<Vec<Cow<'a, str>>> {
        let mut texts = vec![Cow::Borrowed(""); self.parts.len()];
        let Some(content) = content else {
            return Some(texts);
        };
        if let Some(whole) = content.as_str() {
            let shown = self.with_text().find(|(_, part)| part.kind == TEXT);
            let answer = (shown.map(|(position, _)| position))
                .or_else(|| self.parts.iter().position(|part| part.kind == TEXT))
                .unwrap_or_else(|| self.position(None, TEXT));
            texts.resize(self.parts.len(), Cow::Borrowed(""));
            texts[answer] = whole;
            return Some(texts);
        }
        if content.items().len() != self.with_text().count() {
            return None;
        }
        for ((position, _), item) in self.with_text().zip(content.items()) {
            texts[position] = item.get("text")?.as_str()?;
        }
        Some(texts)
    }

    /// Releases what is settled of the part that has no name.
    pub fn release_unnamed(&mut self, unreleased: &Unreleased, hold_back: usize) -> String {
        let Some(&position) = self.positions.get(&None) else {
            return String::new();
        };
        let part = &mut self.parts[position];
        let text = boundary::settled(&unreleased.0[position], &part.received, hold_back);
        part.release(text);
        text.to_owned()
    }

    /// Releases what is settled of each named part. The last part that has text keeps its tail even
    /// if it has ended, so that a deny of the whole response still has something to withhold.
    pub fn release_named(&mut self, unreleased: &Unreleased, hold_back: usize) -> Vec<Released> {
        let mut releases = Vec::new();
        for (position, (part, text)) in self.parts.iter_mut().zip(&unreleased.0).enumerate() {
            let Some(name) = &part.name else { continue };
            let ended =
                part.stage == Stage::Ended && (part.is_aside || position < self.last_with_text);
            let text = match ended {
                true => text.as_str(),
                false => boundary::settled(text, &part.received, hold_back),
            };
            if ended {
                part.stage = Stage::Done;
            }
            if ended || !text.is_empty() {
                releases.push(Released {
                    part: name.clone(),
                    text: text.to_owned(),
                    ended,
                });
                part.release(text);
            }
        }
        self.first_ended = (self.parts.iter()).position(|part| part.stage == Stage::Ended);
        self.has_new_aside = false;
        releases
    }

    /// All that is left: of the part that has no name, and of the others.
    pub fn release_all(&self, unreleased: Unreleased) -> (String, Vec<Released>) {
        let (mut rest, mut releases) = (String::new(), Vec::new());
        for (part, text) in self.parts.iter().zip(unreleased.0) {
            match &part.name {
                None => rest = text,
                Some(_) if part.stage == Stage::Done => {}
                Some(name) => releases.push(Released {
                    part: name.clone(),
                    text,
                    ended: true,
                }),
            }
        }
        (rest, releases)
    }
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parts = Vec::from_iter(self.with_text().map(|(_, part)| part));
        match parts[..] {
            [] => serializer.serialize_none(),
            [only] if only.kind == TEXT => serializer.serialize_str(&only.received),
            _ => parts.serialize(serializer),
        }
    }
}
