//! Digits in groups, as cards, SSNs and phone numbers are written.

use std::ops::Range;

use masking::scan::{before, byte, is_word, run, run_up_to};

use crate::cue;
use crate::detector::Kind;

/// The shortest value is a local phone number.
const MIN_DIGITS: usize = 7;
/// The longest is a card.
const MAX_DIGITS: usize = 19;
const MAX_GROUPS: usize = 8;

/// The groups that follow one another from some place. A value may be only the first few of them.
pub struct Number<'a> {
    /// What the heading above it says that it is.
    pub column: Option<Kind>,
    pub key: &'a [u8],
    pub text: &'a [u8],
    /// Takes in a leading `+` or `(`.
    pub start: usize,
    digits: [u8; MAX_DIGITS],
    lengths: [usize; MAX_GROUPS],
    ends: [usize; MAX_GROUPS],
    count: usize,
}

/// The first groups of a [`Number`], up to a place where a value may end.
pub struct Reading<'a> {
    pub span: Range<usize>,
    pub written: &'a [u8],
    pub digits: &'a [u8],
    pub lengths: &'a [usize],
}

impl<'a> Number<'a> {
    pub fn read(key: &'a [u8], text: &'a [u8], digit: usize) -> Option<Self> {
        let mut number = Self {
            column: None,
            key,
            text,
            start: start(text, digit),
            digits: [0; MAX_DIGITS],
            lengths: [0; MAX_GROUPS],
            ends: [0; MAX_GROUPS],
            count: 0,
        };
        let (mut at, mut total) = (digit, 0);
        while number.count < MAX_GROUPS {
            let end = run(text, at, |b| b.is_ascii_digit());
            let length = end - at;
            if length == 0 || total + length > MAX_DIGITS {
                break;
            }
            number.digits[total..total + length].copy_from_slice(&text[at..end]);
            number.lengths[number.count] = length;
            number.ends[number.count] = end;
            number.count += 1;
            total += length;
            at = end + separator(&text[end..]);
        }
        (total >= MIN_DIGITS).then_some(number)
    }

    /// Longest first.
    pub fn readings(&self) -> impl Iterator<Item = Reading<'_>> {
        (1..=self.count).rev().filter_map(|count| {
            let lengths = &self.lengths[..count];
            let digits = &self.digits[..lengths.iter().sum()];
            let last = self.ends[count - 1];
            let end = extension(self.text, last);
            let goes_on = match byte(self.text, end) {
                b'.' | b'-' | b':' | b'/' => byte(self.text, end + 1).is_ascii_digit(),
                next => is_word(next),
            };
            (digits.len() >= MIN_DIGITS && !goes_on).then(|| Reading {
                span: self.start..end,
                written: &self.text[self.start..last],
                digits,
                lengths,
            })
        })
    }

    /// Whether one of `words` leads up to the number, in the text or in its key.
    pub fn follows(&self, words: &[&str]) -> bool {
        cue::leads_up_to(self.text, self.start, words)
            || self.start == 0 && cue::leads_up_to(self.key, self.key.len(), words)
    }

    /// Whether one of `words` comes straight after the reading.
    pub fn is_labelled(&self, reading: &Reading, words: &[&str]) -> bool {
        cue::comes_after(self.text, reading.span.end, words)
    }
}

impl Reading<'_> {
    /// Whether it is digits alone, as any count or constant is.
    pub fn is_plain(&self) -> bool {
        self.written.len() == self.digits.len()
    }

    /// Whether nothing but `separator` stands between the digits.
    pub fn is_joined_by(&self, separator: u8) -> bool {
        self.written
            .iter()
            .all(|&b| b.is_ascii_digit() || b == separator)
    }
}

fn start(text: &[u8], digit: usize) -> usize {
    let mut start = digit - usize::from(before(text, digit) == b'+');
    let first = run(text, digit, |b| b.is_ascii_digit());
    if before(text, start) == b'(' && first - digit <= 5 && byte(text, first) == b')' {
        start -= 1;
    }
    // In `1+2`, `a+2` and `C++14` the sign is no prefix.
    if byte(text, start) == b'+' && (is_word(before(text, start)) || before(text, start) == b'+') {
        digit
    } else {
        start
    }
}

/// The length of what joins two groups.
fn separator(rest: &[u8]) -> usize {
    match rest {
        [b' ' | b'-', b'(', ..] | [b')', b' ' | b'-', ..] => 2,
        [b' ' | b'-' | b'.' | b'(' | b')', ..] => 1,
        // No-break spaces and typographic hyphens, which models and word processors put in.
        [0xc2, 0xa0, ..] => 2,
        [0xe2, 0x80, 0x90..=0x93 | 0xaf, ..] => 3,
        _ => 0,
    }
}

/// Where a phone extension such as `x123` ends, or `at` if there is none.
fn extension(text: &[u8], at: usize) -> usize {
    let end = run_up_to(text, at + 1, 6, |b| b.is_ascii_digit());
    if byte(text, at) == b'x' && end > at + 1 {
        end
    } else {
        at
    }
}
