//! Masks one string, whether plain text or JSON, or all of a JSON value.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use crate::base64::Base64;
use crate::clean::CleanStrings;
use crate::edit::{self, Edit, Replacement};
use crate::embedded::{self, Token};
use crate::keys::{self, CleanKeys, MaskedKey};
use crate::mask::{self, Mask};
use crate::{Detection, Detector, escapes, literal};

/// Each level of JSON in a string is another pass, so a bound keeps the time linear. Deeper
/// levels are read as plain text.
const MAX_LEVELS: usize = 8;

/// Longer than any name that says what a value is.
const MAX_KEY: usize = 64;

/// No shorter key or number is a value worth a search, and most of them are shorter.
const MIN_VALUE: usize = 6;

/// What takes the place of one detection.
pub(crate) enum Substitute {
    Mask,
    Placeholder(Rc<str>),
    /// The value that the detected placeholder stands for.
    Value(Rc<str>),
    Unchanged,
}

/// Picks the substitute for a detection's kind and text.
type Chooser<'a> = &'a dyn Fn(&'static str, &str) -> Substitute;

/// Masks strings, and remembers the kinds that it found.
pub struct Masker<'a> {
    detector: &'a dyn Detector,
    choose: Chooser<'a>,
    only_likely_real: bool,
    /// Strings of the outermost JSON value that stay as they are.
    spared: BTreeSet<String>,
    /// Strings of the outermost JSON value that need no search.
    clean: Option<&'a mut CleanStrings>,
    kinds: BTreeSet<&'static str>,
    found_likely_real: bool,
    /// Each search adds edits with places in its own text, and its caller moves them into its own.
    edits: Vec<Edit>,
}

impl<'a> Masker<'a> {
    /// A masker that has found nothing yet.
    pub fn new(detector: &'a dyn Detector) -> Self {
        Self {
            detector,
            choose: &|_, _| Substitute::Mask,
            only_likely_real: false,
            spared: BTreeSet::new(),
            clean: None,
            kinds: BTreeSet::new(),
            found_likely_real: false,
            edits: Vec::new(),
        }
    }

    /// A masker that asks `choose` what to put in each detection's place.
    pub(crate) fn choosing(detector: &'a dyn Detector, choose: Chooser<'a>) -> Self {
        Self {
            choose,
            ..Self::new(detector)
        }
    }

    /// A masker that passes over values that may well be made up.
    pub(crate) fn of_likely_real(detector: &'a dyn Detector) -> Self {
        Self {
            only_likely_real: true,
            ..Self::new(detector)
        }
    }

    /// A masker that passes over the strings in `clean`, and adds those in which it finds nothing.
    /// They must all have been searched by the same detector.
    pub(crate) fn remembering(detector: &'a dyn Detector, clean: &'a mut CleanStrings) -> Self {
        Self {
            clean: Some(clean),
            ..Self::new(detector)
        }
    }

    /// Has [`Self::mask_json`] leave these strings as they are.
    pub(crate) fn spare(&mut self, strings: BTreeSet<String>) {
        self.spared = strings;
    }

    /// The text with each detection masked, or `None` if there is none.
    pub fn mask(&mut self, key: &str, text: &str) -> Option<String> {
        self.search(key, text.into(), 0);
        edit::apply(text, &std::mem::take(&mut self.edits))
    }

    /// One valid JSON value with each detection masked, or `None` if there is none.
    pub fn mask_json(&mut self, json: &str) -> Option<String> {
        // Most large results are one string, whose end then takes no pass to find.
        if json.starts_with('"') && json.ends_with('"') {
            self.search_literal("", json, 1..json.len() - 1, 0);
        } else {
            self.search_json("", json, 0);
        }
        edit::apply(json, &std::mem::take(&mut self.edits))
    }

    /// The place and kind of each mask that [`Self::mask`] would make, in order.
    pub(crate) fn locate(&mut self, key: &str, text: &str) -> Vec<(Range<usize>, &'static str)> {
        self.search(key, text.into(), 0);
        let masks = self.edits.drain(..).filter_map(|edit| match edit.with {
            Replacement::Mask(mask) => Some((edit.span, mask.kind)),
            Replacement::Text(..) | Replacement::Quote(_) => None,
        });
        masks.collect()
    }

    /// The kinds masked so far, as a list for a message.
    pub fn kinds(&self) -> String {
        Vec::from_iter(self.kinds.iter().copied()).join(", ")
    }

    /// Whether any value found so far is likely real.
    pub fn found_likely_real(&self) -> bool {
        self.found_likely_real
    }

    fn search(&mut self, key: &str, text: Cow<'_, str>, level: usize) {
        if level < MAX_LEVELS && embedded::is_json(&text) {
            self.search_json(key, &text, level + 1);
        } else {
            self.search_plain(key, text, 0);
        }
    }

    /// Edits only within tokens, so that the text stays JSON.
    fn search_json(&mut self, outer_key: &str, json: &str, level: usize) {
        let mut clean_keys = CleanKeys::new();
        let (mut masked_keys, mut depth) = (Vec::<MaskedKey>::new(), 0);
        embedded::walk(json, outer_key, |key, span, token| match token {
            Token::Open => depth += 1,
            Token::Close => {
                let own = masked_keys.iter().rev().take_while(|it| it.depth == depth);
                let first = masked_keys.len() - own.count();
                if first < masked_keys.len() {
                    keys::number(json, &masked_keys.split_off(first), &mut self.edits);
                }
                depth -= 1;
            }
            Token::Key | Token::Number if span.len() < MIN_VALUE => {}
            Token::Key if clean_keys.contains(&json[span.clone()]) => {}
            Token::Key => {
                let first = self.edits.len();
                self.search_literal(key, json, span.clone(), level);
                let (edits, written) = (first..self.edits.len(), &json[span.clone()]);
                let may_hold_mask = written.bytes().any(|b| b == b'[' || b == b'\\');
                if !edits.is_empty() || may_hold_mask && mask::is_in(&literal::decode(written)) {
                    masked_keys.push(MaskedKey { depth, span, edits });
                } else {
                    clean_keys.insert(written);
                }
            }
            Token::String => self.search_literal(key, json, span, level),
            Token::Number => {
                let first = self.edits.len();
                self.search_plain(key, json[span.clone()].into(), span.start);
                if self.edits.len() > first {
                    self.edits.insert(first, Edit::quote(span.start));
                    self.edits.push(Edit::quote(span.end));
                }
            }
        });
    }

    /// Searches the string whose text, without its quotes, lies at `span` of `json`.
    fn search_literal(&mut self, key: &str, json: &str, span: Range<usize>, level: usize) {
        let (first, origin, written) = (self.edits.len(), span.start, &json[span]);
        if (self.clean_strings(key, level)).is_some_and(|clean| clean.contains(key, written)) {
            return;
        }
        let text = literal::decode(written);
        if level == 0 && self.spared.contains(&*text) {
            return;
        }
        self.search(key, text, level);
        if self.edits.len() == first {
            if let Some(clean) = self.clean_strings(key, level) {
                clean.insert(key, written);
            }
            return;
        }
        let mut place = literal::places(written);
        for edit in &mut self.edits[first..] {
            edit.span = origin + place(edit.span.start)..origin + place(edit.span.end);
            edit.escape();
        }
    }

    /// `None` for a string within a string, and under a key that would be slow to compare.
    fn clean_strings(&mut self, key: &str, level: usize) -> Option<&mut CleanStrings> {
        let clean = self.clean.as_deref_mut();
        clean.filter(|_| level == 0 && key.len() <= MAX_KEY)
    }

    /// `origin` is added to each place.
    fn search_plain(&mut self, key: &str, text: Cow<'_, str>, origin: usize) {
        // One key may stand over many values, so only its end is read.
        let key = &key[key.ceil_char_boundary(key.len().saturating_sub(MAX_KEY))..];
        let (text, mut found) = (escapes::blank(text), Vec::new());
        self.detector.find(key, &text, &mut found);
        if found.is_empty() {
            return;
        }
        found.retain(|detection| detection.likely_real || !self.only_likely_real);
        found.sort_by_key(|detection| (detection.span.start, Reverse(detection.span.end)));
        let mut base64 = Base64::new(key, text.as_bytes());
        found.retain(|detection| !base64.holds(&detection.span));
        found.dedup_by(|next, last| {
            let overlaps = next.span.start < last.span.end;
            if overlaps {
                last.span.end = last.span.end.max(next.span.end);
                last.likely_real |= next.likely_real;
            }
            overlaps
        });
        for Detection {
            span,
            kind,
            likely_real,
        } in found
        {
            let (with, hides) = match (self.choose)(kind, &text[span.clone()]) {
                Substitute::Mask => (Replacement::Mask(Mask::new(kind)), true),
                Substitute::Placeholder(text) => (Replacement::Text(kind, text), true),
                Substitute::Value(text) => (Replacement::Text(kind, text), false),
                Substitute::Unchanged => continue,
            };
            let span = origin + span.start..origin + span.end;
            self.edits.push(Edit { span, with });
            if hides {
                self.found_likely_real |= likely_real;
                self.kinds.insert(kind);
            }
        }
    }
}
