//! Compiles each pattern once.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::hir::Hir;

use crate::error::{Error, Result};
use crate::pattern::needs::is_ruled_out;
use crate::pattern::parse::{MAX_SIZE, parse};

/// What the states that a search remembers may take: the library's default for a literal pattern,
/// and less for a computed one, of which there may be many.
const LITERAL_SEARCH_BYTES: usize = 2 << 20;
const COMPUTED_SEARCH_BYTES: usize = 128 << 10;

/// The cache also holds no more in all than the size of the largest pattern.
const MAX_CACHED: usize = 256;

/// Compiling a pattern takes about as long as this many of the quick tests that may spare it, on a
/// text of the usual length. After them it is compiled anyway, since its search is quicker still.
const QUICK_TESTS: u8 = 32;

/// A quick test takes the pattern's size times the text's length, so that product is bounded.
const MAX_QUICK_STEPS: usize = 1 << 16;

pub struct Pattern {
    syntax: Hir,
    size: usize,
    search_bytes: usize,
    /// Compiled on first use, since each session's store loads every rule and may reach few.
    regex: OnceCell<Option<Regex>>,
    quick_tests_left: Cell<u8>,
}

impl Pattern {
    pub fn parse(source: &str) -> Result<Self> {
        let (syntax, size) = parse(source)?;
        Ok(Self {
            syntax,
            size,
            search_bytes: LITERAL_SEARCH_BYTES,
            regex: OnceCell::new(),
            quick_tests_left: Cell::new(QUICK_TESTS),
        })
    }

    /// Parses a pattern that a rule spells out.
    pub fn parse_literal(source: &str) -> Result<Self> {
        if source.contains('\x08') {
            return Err(Error::Pattern(
                r#"a backspace, which is what CEL makes of `\b`; write a raw string, as in r"\bword\b""#,
            ));
        }
        Self::parse(source)
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        if self.regex.get().is_none()
            && self.size.saturating_mul(text.len()) <= MAX_QUICK_STEPS
            && let Some(left) = self.quick_tests_left.get().checked_sub(1)
        {
            self.quick_tests_left.set(left);
            if is_ruled_out(&self.syntax, text) {
                return Ok(false);
            }
        }
        self.search(text)
    }

    fn search(&self, text: &str) -> Result<bool> {
        let regex = self.regex.get_or_init(|| {
            let config = Regex::config()
                // The parser has bounded the size, so that a pattern that loads also compiles.
                .nfa_size_limit(None)
                .hybrid_cache_capacity(self.search_bytes)
                .which_captures(WhichCaptures::Implicit)
                // RE2 finds `\B` between the bytes of one character.
                .utf8_empty(false);
            let regex = Regex::builder()
                .configure(config)
                .build_from_hir(&self.syntax);
            regex.ok()
        });
        let regex = regex.as_ref().ok_or(Error::Pattern("too many parts"))?;
        Ok(regex.is_match(text))
    }
}

/// The patterns that were computed during calls. It is emptied when it is full.
#[derive(Default)]
pub struct PatternCache {
    patterns: BTreeMap<String, Pattern>,
    size: usize,
}

impl PatternCache {
    pub fn is_match(&mut self, source: &str, text: &str) -> Result<bool> {
        if let Some(pattern) = self.patterns.get(source) {
            return pattern.is_match(text);
        }
        let mut pattern = Pattern::parse(source)?;
        pattern.search_bytes = COMPUTED_SEARCH_BYTES;
        if self.patterns.len() == MAX_CACHED || self.size + pattern.size > MAX_SIZE {
            *self = Self::default();
        }
        self.size += pattern.size;
        let entry = self.patterns.entry(source.to_owned());
        entry.or_insert(pattern).is_match(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_rules_out_no_text_that_matches() -> Result<()> {
        #[rustfmt::skip]
        const PARTS: [&str; 16] = [
            "a", "b", "ab", "k", "é", "[ab]", "[^a]", ".", "(a|bk)", "(?i)", "|", "?", "*", "{2}", "^", r"\b",
        ];
        let (mut random, mut ruled_out) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..1500 {
            let source = String::from_iter((0..5).filter_map(|_| random.choice(PARTS)));
            let Ok(pattern) = Pattern::parse(&source) else {
                continue;
            };
            for length in (0..8).cycle().take(24) {
                let letters = ['a', 'a', 'b', 'b', 'A', 'k', 'K', '\u{212a}', 'é', ' '];
                let text = String::from_iter((0..length).filter_map(|_| random.choice(letters)));
                if is_ruled_out(&pattern.syntax, &text) {
                    assert!(!pattern.search(&text)?, "{source} {text}");
                    ruled_out += 1;
                }
            }
        }
        assert!(ruled_out > 1000, "{ruled_out}");
        Ok(())
    }

    #[test]
    fn the_cache_is_bounded_in_count_and_in_size() -> Result<()> {
        let mut cache = PatternCache::default();
        for number in (0..MAX_CACHED).chain(0..MAX_CACHED) {
            assert!(cache.is_match(&format!("^{number}$"), &number.to_string())?);
        }
        assert_eq!(cache.patterns.len(), MAX_CACHED);
        assert!(!cache.is_match("another", "")?);
        assert_eq!(cache.patterns.len(), 1);

        let half = "(?)".repeat(MAX_SIZE / 6);
        assert!(cache.is_match(&half, "")?);
        assert_eq!(cache.patterns.len(), 2);
        assert!(cache.is_match(&format!("{half}a"), "a")?);
        assert_eq!(cache.patterns.len(), 1);
        Ok(())
    }
}
