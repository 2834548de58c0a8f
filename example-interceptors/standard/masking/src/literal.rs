//! The text between the quotes of a valid JSON string, and how its places map to the decoded text.

use std::borrow::Cow;
use std::ops::Range;

/// The decoded text. Half of a surrogate pair becomes U+FFFD, so that it hides nothing beside it.
pub fn decode(written: &str) -> Cow<'_, str> {
    let mut escapes = escapes(written).peekable();
    if escapes.peek().is_none() {
        return Cow::Borrowed(written);
    }
    let (mut text, mut copied) = (String::with_capacity(written.len()), 0);
    for (span, character) in escapes {
        text.push_str(&written[copied..span.start]);
        text.push(character);
        copied = span.end;
    }
    Cow::Owned(text + &written[copied..])
}

/// Turns places in the decoded text, given in rising order, into places in `written`.
pub fn places(written: &str) -> impl FnMut(usize) -> usize {
    let (mut escapes, mut shift) = (escapes(written).peekable(), 0);
    move |place| {
        while let Some((span, character)) = escapes.next_if(|(span, _)| span.start < place + shift)
        {
            shift += span.len() - character.len_utf8();
        }
        place + shift
    }
}

/// Each escape, and the character that it stands for.
fn escapes(written: &str) -> impl Iterator<Item = (Range<usize>, char)> {
    let (bytes, mut at) = (written.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + memchr::memchr(b'\\', &bytes[at..])?;
        let (character, length) = match bytes[start + 1] {
            b'u' => unicode_escape(&written[start..]),
            b'b' => ('\u{8}', 2),
            b'f' => ('\u{c}', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            other => (char::from(other), 2),
        };
        at = start + length;
        Some((start..at, character))
    })
}

/// The character of the `\u` escape, or pair of them, at the start, and its length as written.
fn unicode_escape(text: &str) -> (char, usize) {
    const LENGTH: usize = r"\u0000".len();
    let unit = |at: usize| {
        let digits = text.get(at..at + LENGTH)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let decoded = char::decode_utf16([0, LENGTH].into_iter().map_while(unit)).next();
    let character = decoded.and_then(Result::ok);
    let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
    (character, LENGTH * character.len_utf16())
}
