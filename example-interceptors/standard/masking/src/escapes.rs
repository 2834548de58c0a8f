//! Escapes in text that is not JSON as a whole: logs, source code, cut-off output.

use std::borrow::Cow;

use crate::scan::{byte, run};

const ESCAPE: u8 = 0x1b;

/// Overwrites escapes and terminal colour codes with separators of the same length. A value after
/// `\n` then starts a word, and its mask does not take the `n` along.
/// Text that is owned is changed in place.
pub fn blank(text: Cow<'_, str>) -> Cow<'_, str> {
    let next = |bytes: &[u8]| memchr::memchr2(b'\\', ESCAPE, bytes);
    let Some(mut at) = next(text.as_bytes()) else {
        return text;
    };
    let mut bytes = text.into_owned().into_bytes();
    while let Some(offset) = next(&bytes[at..]) {
        let start = at + offset;
        let (end, filler) = if bytes[start] == ESCAPE {
            colour(&bytes, start + 1)
        } else {
            backslashes(&bytes, start)
        };
        if let Some(filler) = filler {
            bytes[start..end].fill(filler);
        }
        at = end;
    }
    debug_assert!(str::from_utf8(&bytes).is_ok());
    // SAFETY: only ASCII was replaced, and only by ASCII.
    Cow::Owned(unsafe { String::from_utf8_unchecked(bytes) })
}

fn colour(bytes: &[u8], bracket: usize) -> (usize, Option<u8>) {
    if byte(bytes, bracket) != b'[' {
        return (bracket, Some(b' '));
    }
    let end = run(bytes, bracket + 1, |b| b.is_ascii_digit() || b == b';');
    (
        end + usize::from(byte(bytes, end).is_ascii_alphabetic()),
        Some(b' '),
    )
}

/// A whole run counts as one escape, because each level of quoting doubles it.
fn backslashes(bytes: &[u8], start: usize) -> (usize, Option<u8>) {
    let letter = run(bytes, start, |b| b == b'\\');
    match byte(bytes, letter) {
        b'n' | b'r' => (letter + 1, Some(b'\n')),
        b't' => (letter + 1, Some(b' ')),
        quote @ (b'"' | b'\'' | b'/') => (letter + 1, Some(quote)),
        b'u' if (1..=4).all(|i| byte(bytes, letter + i).is_ascii_hexdigit()) => {
            (letter + 5, Some(b' '))
        }
        b'b' | b'f' => (letter + 1, Some(b'\\')),
        _ => (letter, None),
    }
}
