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

/// A quick test of JSON text, which spares decoding it. False means that it holds no mask and no
/// placeholder.
pub fn may_be_in_json(json: &str) -> bool {
    [WORD, placeholder::OPENING, r"\u003", r"\u004", r"\u005"]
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

/// The masks and the placeholders in a text, in order.
pub fn find_any(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut masks, mut placeholders) = (find(text).peekable(), placeholder::find(text).peekable());
    std::iter::from_fn(move || {
        let next_mask = masks.peek().map_or(usize::MAX, |span| span.start);
        let placeholder = placeholders.next_if(|span| span.start < next_mask);
        placeholder.or_else(|| masks.next())
    })
}

/// Whether a text holds a mask or a placeholder.
pub fn is_in(text: &str) -> bool {
    find_any(text).next().is_some()
}

/// What a tool must not write, since it would get it in place of the real value.
#[derive(Clone, Copy)]
pub enum Unwritable {
    Masks,
    MasksAndPlaceholders,
}

impl Unwritable {
    /// Its places in a text, in order.
    pub fn find(self, text: &str) -> Box<dyn Iterator<Item = Range<usize>> + '_> {
        match self {
            Self::Masks => Box::new(find(text)),
            Self::MasksAndPlaceholders => Box::new(find_any(text)),
        }
    }

    pub fn is_in(self, text: &str) -> bool {
        self.find(text).next().is_some()
    }
}
