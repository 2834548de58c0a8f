//! Where a value starts and ends. A generated password may hold any punctuation, so punctuation
//! ends a value only where what follows it reads as syntax.

use std::ops::Range;

use masking::scan::{before, byte, is_word, run, run_back, run_up_to};

use crate::randomness::{IRREGULAR, score};
use crate::text::{is_any, is_at, is_quote};
use crate::value::SAMPLE;

/// What stands around an unquoted value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Around {
    /// Nothing: the line is one `NAME=value`.
    Line,
    /// The query of a URL, or a form.
    Query,
    Other,
}

/// The start of a value, read far enough to judge it.
pub struct Value {
    pub sample: Range<usize>,
    ending: Ending,
}

#[derive(Clone, Copy)]
enum Ending {
    /// Escaping repeats a quote, once for each backslash.
    Quote {
        quote: u8,
        is_repeated: bool,
    },
    Space(Around),
    Tag,
}

impl Value {
    pub fn at(text: &[u8], at: usize, around: Around) -> Self {
        // As in `b"…"`, `@"…"` and `$'…'`.
        let has_prefix =
            b"bfruLNE@$".contains(&byte(text, at)) && matches!(byte(text, at + 1), b'"' | b'\'');
        let opening = at
            + if is_at(text, at, "r#\"") {
                2
            } else {
                usize::from(has_prefix)
            };
        let quote = byte(text, opening);
        if is_quote(quote) {
            let start = run_up_to(text, opening, 8, |b| b == quote);
            let is_repeated = start - opening > 1;
            if (start - opening).is_multiple_of(2)
                && may_follow_string(byte(text, start))
                && !is_closed_twice(text, start, quote)
            {
                return Self {
                    sample: start..start,
                    ending: Ending::Quote { quote, is_repeated },
                };
            }
            let (start, ending) = (
                skip_scheme(text, start),
                Ending::Quote { quote, is_repeated },
            );
            if let Some(end) = ending.find(text, start, SAMPLE) {
                return Self {
                    sample: start..end,
                    ending,
                };
            }
        }
        Self::until(text, skip_scheme(text, at), Ending::Space(around))
    }

    /// The text of an XML element.
    pub fn in_element(text: &[u8], at: usize) -> Self {
        let start = run_up_to(text, at, SAMPLE, |b| b.is_ascii_whitespace());
        let marker = "<![cdata[";
        let start = start
            + if is_at(text, start, marker) {
                marker.len()
            } else {
                0
            };
        Self::until(text, start, Ending::Tag)
    }

    fn until(text: &[u8], start: usize, ending: Ending) -> Self {
        let end = ending.find(text, start, SAMPLE).unwrap_or(start);
        Self {
            sample: start..end,
            ending,
        }
    }

    pub fn is_quoted(&self) -> bool {
        matches!(self.ending, Ending::Quote { .. })
    }

    /// All of it. Only for a value that will be masked, since this reads without a bound.
    pub fn whole(&self, text: &[u8]) -> Range<usize> {
        let start = self.sample.start;
        let end = self.ending.find(text, start, usize::MAX);
        let end = end.unwrap_or_else(|| run(text, start, |b| b > b' '));
        // A bound may have cut a character in two.
        start..run(text, end.max(start + 1), |b| b & 0xc0 == 0x80)
    }
}

impl Ending {
    fn find(self, text: &[u8], start: usize, limit: usize) -> Option<usize> {
        let bound = text.len().min(start.saturating_add(limit));
        match self {
            Self::Quote { quote, is_repeated } => {
                closing_quote(text, start..bound, quote, is_repeated)
            }
            Self::Space(around) => Some(word_end(text, start..bound, around)),
            Self::Tag => (start..bound)
                .find(|&at| text[at] <= b' ' || is_at(text, at, "]]>") || is_tag(text, at))
                .or(Some(bound)),
        }
    }
}

fn may_follow_string(b: u8) -> bool {
    b <= b' ' || is_quote(b) || b",;)]}>/.:+&|<\\#".contains(&b)
}

/// Tells an empty string from an escaped quote before punctuation.
fn is_closed_twice(text: &[u8], start: usize, quote: u8) -> bool {
    let end = run_up_to(text, start, SAMPLE, |b| b > b' ' && b != quote);
    byte(text, end) == quote
        && byte(text, end + 1) == quote
        && !b"=:,(".contains(&before(text, end))
}

/// `None` if the line ends first.
fn closing_quote(text: &[u8], within: Range<usize>, quote: u8, is_repeated: bool) -> Option<usize> {
    let (mut at, mut passed) = (within.start, 0);
    while at < within.end {
        if text[at] == quote {
            let after = run_up_to(text, at, 8, |b| b == quote);
            let next = byte(text, after);
            let is_escaped = !is_repeated && (after - at).is_multiple_of(2) && next > b' ';
            if !is_escaped && may_follow_string(next)
                || passed == 3
                || opens_string(text, within.start..at)
            {
                return Some(at);
            }
            (at, passed) = (after, passed + 1);
        } else if text[at] < b' ' {
            return None;
        } else {
            at += 1;
        }
    }
    (within.end < text.len()).then_some(within.end)
}

fn word_end(text: &[u8], within: Range<usize>, around: Around) -> usize {
    let ends = |&at: &usize| match text[at] {
        ..=b' ' => true,
        b'&' if around == Around::Query => {
            starts_field(text, at + 1, 1) || is_at(text, at, "&amp;")
        }
        b'&' | b';' | b',' => starts_field(text, at + 1, 3),
        b'"' | b'\'' if opens_string(text, within.start..at) => true,
        b'"' | b'\'' if around != Around::Line => {
            let next = &text[at + 1..];
            next.starts_with(&[b',', text[at]])
                || next.starts_with(b"/>")
                || around == Around::Query && next.starts_with(b">")
        }
        b'<' => is_tag(text, at),
        _ => false,
    };
    let end = within.clone().find(ends).unwrap_or(within.end);
    if around == Around::Line {
        return end;
    }
    let closes = |b| is_quote(b) || b")]}.,;".contains(&b);
    run_back(text, end, (end - within.start).min(4), closes)
}

/// Whether a quote after this much of a word starts a string in code, as in `decode("` or `type="`.
fn opens_string(text: &[u8], word: Range<usize>) -> bool {
    let ([name @ .., b'(' | b'='] | [name @ .., b'(', b'b']) = &text[word] else {
        return false;
    };
    let name = &name[run_back(name, name.len(), SAMPLE, is_word)..];
    name.len() >= 3 && score(name) < IRREGULAR
}

/// As after the `;` in `Password=…;User Id=sa`.
fn starts_field(text: &[u8], at: usize, least: usize) -> bool {
    let end = run_up_to(text, at, 32, |b| is_word(b) || b" .-".contains(&b));
    let name = &text[at..end];
    byte(text, end) == b'='
        && name.len() >= least
        && (least == 1 || score(name) < 4 + name.len() as i32 / 3)
}

fn is_tag(text: &[u8], at: usize) -> bool {
    if text[at] != b'<' {
        return false;
    }
    let end = run_up_to(text, at + 2, 64, |b| is_word(b) || b":.-".contains(&b));
    (byte(text, at + 1) == b'/' && end > at + 2 || is_at(text, at, "<br"))
        && byte(text, end) == b'>'
}

/// The scheme of an `Authorization` header is no secret.
pub fn skip_scheme(text: &[u8], at: usize) -> usize {
    let end = run_up_to(text, at, 6, |b| b.is_ascii_alphabetic());
    let schemes = [
        "apikey", "basic", "bearer", "bot", "key", "oauth", "ssws", "token",
    ];
    if byte(text, end) == b' ' && is_any(&text[at..end], &schemes) {
        end + 1
    } else {
        at
    }
}
