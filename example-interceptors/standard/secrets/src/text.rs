//! Small tests on bytes that several searches share. Words are given in small letters, and match
//! in any case.

pub use masking::scan::line_end;
use masking::scan::run_up_to;

/// Bounds a look at indentation or padding, which keeps the time linear.
pub const MAX_GAP: usize = 64;

#[inline]
pub fn is_quote(b: u8) -> bool {
    matches!(b, b'"' | b'\'' | b'`')
}

#[inline]
pub fn is_blank(b: u8) -> bool {
    b == b' ' || b == b'\t'
}

#[inline]
pub fn is_name(b: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut b) = ([false; 256], 0u8);
        while b.is_ascii() {
            table[b as usize] = b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
            b += 1;
        }
        table
    };
    TABLE[usize::from(b)]
}

/// The standard alphabet, without padding.
pub fn is_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'+' || b == b'/'
}

#[inline]
pub fn skip_blanks(text: &[u8], at: usize) -> usize {
    run_up_to(text, at, MAX_GAP, is_blank)
}

#[inline]
pub fn is(text: &[u8], word: &str) -> bool {
    let mut pairs = text.iter().zip(word.as_bytes());
    text.len() == word.len() && pairs.all(|(b, small)| b.to_ascii_lowercase() == *small)
}

#[inline]
pub fn is_at(text: &[u8], at: usize, word: &str) -> bool {
    text.get(at..at + word.len())
        .is_some_and(|part| is(part, word))
}

/// In the case in which it is given. Most places fail on the first byte, without a call.
#[inline(always)]
pub fn is_exactly_at(text: &[u8], at: usize, word: &str) -> bool {
    text.get(at) == word.as_bytes().first() && text[at..].starts_with(word.as_bytes())
}

#[inline]
pub fn is_any(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| is(text, word))
}

#[inline]
pub fn starts_with_any(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| is_at(text, 0, word))
}

#[inline]
pub fn ends_with_any(text: &[u8], words: &[&str]) -> bool {
    let last = text.last().map(u8::to_ascii_lowercase);
    words.iter().any(|word| {
        word.bytes().last() == last
            && text.len() >= word.len()
            && is(&text[text.len() - word.len()..], word)
    })
}

#[inline]
pub fn holds_any(text: &[u8], words: &[&str]) -> bool {
    // Most words fail on a letter that the text lacks.
    let bit = |b: u8| 1u32 << (b % 32);
    let letters = text.iter().fold(0, |seen, &b| seen | bit(b));
    words.iter().any(|word| {
        word.bytes().all(|b| letters & bit(b) != 0)
            && text.windows(word.len()).any(|part| is(part, word))
    })
}

pub fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |feed| feed + 1)
}
