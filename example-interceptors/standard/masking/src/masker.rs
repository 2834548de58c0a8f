//! Masks one string, whether plain text or JSON, or all the strings of a JSON value.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::edit::{self, Edit, Replacement};
use crate::embedded::{self, Token};
use crate::{Detector, base64, escapes, literal};

/// Each level of JSON in a string is another pass, so a bound keeps the time linear. Deeper
/// levels are read as plain text.
const MAX_LEVELS: usize = 8;

/// Longer than any name that says what a value is.
const MAX_KEY: usize = 64;

/// Masks strings, and remembers the kinds that it found.
pub struct Masker<'a> {
    detector: &'a dyn Detector,
    kinds: BTreeSet<&'static str>,
    /// Each search adds edits with places in its own text, and its caller moves them into its own.
    edits: Vec<Edit>,
}

impl<'a> Masker<'a> {
    /// A masker that has found nothing yet.
    pub fn new(detector: &'a dyn Detector) -> Self {
        Self {
            detector,
            kinds: BTreeSet::new(),
            edits: Vec::new(),
        }
    }

    /// The text with each detection masked, or `None` if there is none.
    pub fn mask(&mut self, key: &str, text: &str) -> Option<String> {
        self.search(key, text.into(), 0);
        edit::apply(text, &std::mem::take(&mut self.edits))
    }

    /// Valid JSON text with each detection in a string value masked, or `None` if there is none.
    /// Its keys and numbers stay, since a program reads them.
    pub(crate) fn mask_values(&mut self, json: &str) -> Option<String> {
        // The latest name at each open depth. An array, or a key that is a number, has none of its
        // own, and passes on the one that it lies under.
        let (mut names, mut depth) = (Vec::<(usize, Cow<'_, str>)>::new(), 0);
        for (span, token) in embedded::tokens(json) {
            if matches!(token, Token::Key | Token::Close) {
                names.pop_if(|(at, _)| *at == depth);
            }
            match token {
                Token::Open => depth += 1,
                Token::Close => depth -= 1,
                Token::Key => {
                    let key = literal::decode(&json[unquoted(&span)]);
                    if !key.bytes().all(|b| b.is_ascii_digit()) {
                        names.push((depth, key));
                    }
                }
                Token::String => {
                    let name = names.last().map_or("", |(_, name)| name);
                    self.search_literal(name, json, unquoted(&span), 0);
                }
                Token::Number => {}
            }
        }
        edit::apply(json, &std::mem::take(&mut self.edits))
    }

    /// The kinds found so far, as a list for a message.
    pub fn kinds(&self) -> String {
        Vec::from_iter(self.kinds.iter().copied()).join(", ")
    }

    fn search(&mut self, key: &str, text: Cow<'_, str>, level: usize) {
        if level < MAX_LEVELS && embedded::is_json(&text) {
            self.search_json(key, &text, level + 1);
        } else {
            self.search_plain(key, text, 0);
        }
    }

    /// Edits only within tokens, so that the text stays JSON.
    fn search_json(&mut self, outer_key: &str, text: &str, level: usize) {
        // The latest key at each open depth. An array has none of its own, and passes on the
        // one that it lies under.
        let mut keys = vec![outer_key];
        for (span, token) in embedded::tokens(text) {
            let key = keys.last().copied().unwrap_or_default();
            match token {
                Token::Open => keys.push(key),
                Token::Close => drop(keys.pop()),
                Token::Key => {
                    keys.pop();
                    keys.push(&text[unquoted(&span)]);
                    self.search_literal("", text, unquoted(&span), level);
                }
                Token::String => self.search_literal(key, text, unquoted(&span), level),
                Token::Number => {
                    let first = self.edits.len();
                    self.search_plain(key, text[span.clone()].into(), span.start);
                    if self.edits.len() > first {
                        self.edits.insert(first, Edit::quote(span.start));
                        self.edits.push(Edit::quote(span.end));
                    }
                }
            }
        }
    }

    /// Searches the string whose text, without its quotes, lies at `span` of `json`.
    fn search_literal(&mut self, key: &str, json: &str, span: Range<usize>, level: usize) {
        let (first, origin, written) = (self.edits.len(), span.start, &json[span]);
        self.search(key, literal::decode(written), level);
        let mut place = literal::places(written);
        for edit in &mut self.edits[first..] {
            edit.span = origin + place(edit.span.start)..origin + place(edit.span.end);
            edit.escape();
        }
    }

    /// `origin` is added to each place.
    fn search_plain(&mut self, key: &str, text: Cow<'_, str>, origin: usize) {
        // One key may stand over many values, so only its end is read.
        let key = &key[key.ceil_char_boundary(key.len().saturating_sub(MAX_KEY))..];
        let (text, mut found) = (escapes::blank(text), Vec::new());
        self.detector.find(key, &text, &mut found);
        found.sort_by_key(|detection| (detection.span.start, Reverse(detection.span.end)));
        let (first, mut within_file) = (self.edits.len(), base64::within_file(text.as_bytes()));
        for detection in found.iter().filter(|one| !within_file(&one.span)) {
            let span = origin + detection.span.start..origin + detection.span.end;
            match self.edits[first..].last_mut() {
                Some(last) if span.start < last.span.end => {
                    last.span.end = last.span.end.max(span.end);
                }
                _ => {
                    let with = Replacement::Mask(detection.kind);
                    self.edits.push(Edit { span, with });
                    self.kinds.insert(detection.kind);
                }
            }
        }
    }
}

fn unquoted(string: &Range<usize>) -> Range<usize> {
    string.start + 1..string.end - 1
}
