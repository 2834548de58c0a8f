//! Masks one string, whether plain text or JSON.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::embedded::{self, Token};
use crate::{Detector, escapes};

/// Each level of JSON in a string is another pass, so a bound keeps the time linear. Deeper
/// levels are read as plain text.
const MAX_LEVELS: usize = 8;

/// Longer than any name that says what a value is.
const MAX_KEY: usize = 64;

/// Masks strings, and remembers the kinds that it found.
pub struct Masker<'a> {
    detector: &'a dyn Detector,
    kinds: BTreeSet<&'static str>,
}

impl<'a> Masker<'a> {
    /// A masker that has found nothing yet.
    pub fn new(detector: &'a dyn Detector) -> Self {
        Self {
            detector,
            kinds: BTreeSet::new(),
        }
    }

    /// The text with each detection masked, or `None` if there is none.
    pub fn mask(&mut self, key: &str, text: &str) -> Option<String> {
        self.any(key, text, 0)
    }

    /// The kinds found so far, as a list for a message.
    pub fn kinds(&self) -> String {
        Vec::from_iter(self.kinds.iter().copied()).join(", ")
    }

    fn any(&mut self, key: &str, text: &str, level: usize) -> Option<String> {
        if level < MAX_LEVELS && embedded::is_json(text) {
            self.json(key, text, level)
        } else {
            self.plain(key, text)
        }
    }

    /// Rewrites only the tokens that hold a detection, so that the rest stays as it was written.
    fn json(&mut self, outer_key: &str, text: &str, level: usize) -> Option<String> {
        let mut edits = Edits::new(text);
        // The latest key at each open depth. An array has none of its own, and passes on the
        // one that it lies under.
        let mut keys = vec![outer_key];
        for (span, token) in embedded::tokens(text) {
            let written = &text[span.clone()];
            let key = keys.last().copied().unwrap_or_default();
            let masked = match token {
                Token::Open => {
                    keys.push(key);
                    None
                }
                Token::Close => {
                    keys.pop();
                    None
                }
                Token::Key => {
                    keys.pop();
                    keys.push(&written[1..written.len() - 1]);
                    self.literal("", written, level)
                }
                Token::Number => self.plain(key, written).map(embedded::encode),
                Token::String => self.literal(key, written, level),
            };
            if let Some(masked) = masked {
                edits.replace(span, &masked);
            }
        }
        edits.finish()
    }

    fn literal(&mut self, key: &str, written: &str, level: usize) -> Option<String> {
        match embedded::decode(written) {
            Some(text) => self.any(key, &text, level + 1).map(embedded::encode),
            // A lone surrogate has no decoded form, and must not hide what stands beside it.
            None => {
                let masked = self.plain(key, &written[1..written.len() - 1])?;
                Some(format!("\"{masked}\""))
            }
        }
    }

    fn plain(&mut self, key: &str, text: &str) -> Option<String> {
        // One key may stand over many values, so only its end is read.
        let key = &key[key.ceil_char_boundary(key.len().saturating_sub(MAX_KEY))..];
        let mut found = Vec::new();
        self.detector.find(key, &escapes::blank(text), &mut found);
        found.sort_by_key(|detection| (detection.span.start, Reverse(detection.span.end)));
        let mut edits = Edits::new(text);
        for detection in found {
            if detection.span.start < edits.copied {
                edits.copied = edits.copied.max(detection.span.end);
            } else {
                edits.replace(detection.span, &format!("[REDACTED:{}]", detection.kind));
                self.kinds.insert(detection.kind);
            }
        }
        edits.finish()
    }
}

/// Replacements from left to right, which copy nothing until there is one.
struct Edits<'a> {
    source: &'a str,
    copied: usize,
    result: String,
}

impl<'a> Edits<'a> {
    fn new(source: &'a str) -> Self {
        Self {
            source,
            copied: 0,
            result: String::new(),
        }
    }

    fn replace(&mut self, span: std::ops::Range<usize>, with: &str) {
        self.result.push_str(&self.source[self.copied..span.start]);
        self.result.push_str(with);
        self.copied = span.end;
    }

    fn finish(self) -> Option<String> {
        (self.copied > 0).then(|| self.result + &self.source[self.copied..])
    }
}
