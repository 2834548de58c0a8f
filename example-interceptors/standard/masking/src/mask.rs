//! What a mask looks like. No other file writes one or knows one by sight.

use std::ops::Range;

use memchr::memmem;

use crate::scan::{ends_with, run_up_to};

const WORD: &str = "REDACTED";

/// Longer than any kind with its number.
const MAX_KIND: usize = 64;

/// What stands in for one value. Its text holds nothing that JSON escapes.
#[derive(Clone, Copy)]
pub struct Mask {
    pub kind: &'static str,
    /// Tells keys of one object apart. The first has number 1, which is not written.
    pub number: u32,
}

impl Mask {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, number: 1 }
    }

    /// Gives `out` its text, piece by piece.
    pub fn write(self, out: &mut impl FnMut(&str)) {
        ["[", WORD, ":", self.kind].into_iter().for_each(&mut *out);
        if self.number > 1 {
            out(&format!("#{}", self.number));
        }
        out("]");
    }
}

/// A quick test of JSON text, which spares decoding it. False means that it holds no mask.
pub fn may_be_in_json(json: &str) -> bool {
    [WORD, r"\u004", r"\u005"]
        .iter()
        .any(|sign| memmem::find(json.as_bytes(), sign.as_bytes()).is_some())
}

/// The masks in a text, also where they are escaped for a shell, a pattern or a URL.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let after = move |at: usize, spellings: [&str; 2]| {
        let at = run_up_to(bytes, at, MAX_KIND, |b| b == b'\\');
        spellings.into_iter().find_map(|sign| {
            let written = bytes.get(at..at + sign.len())?;
            (written.eq_ignore_ascii_case(sign.as_bytes())).then_some(at + sign.len())
        })
    };
    memmem::find_iter(bytes, WORD).filter_map(move |word| {
        let open = ["[", "%5B"]
            .into_iter()
            .find(|sign| ends_with(&bytes[..word], sign))?;
        let kind = after(word + WORD.len(), [":", "%3A"])?;
        let in_kind = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b"_#".contains(&b);
        let close = run_up_to(bytes, kind, MAX_KIND, in_kind);
        let end = after(close, ["]", "%5D"]).filter(|_| close > kind)?;
        Some(word - open.len()..end)
    })
}

/// Whether a text holds a mask.
pub fn is_in(text: &str) -> bool {
    find(text).next().is_some()
}
