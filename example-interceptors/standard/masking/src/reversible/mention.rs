//! Placeholders as a model or a tool may write them: whole, damaged, or joined to other text.

use std::ops::Range;

use placeholder::{ID_LENGTH, OPENING};

use super::vault::{Entry, Vault};
use crate::scan::{before, byte, run, run_up_to};

/// Longer than a placeholder.
const MAX_LENGTH: usize = 64;

/// Whatever starts as a placeholder does, in any case, and each of the session's ids that stands
/// outside one. They are in order, and do not overlap.
pub fn find<'a>(text: &'a str, vault: &'a Vault) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut end = 0;
    words(text).filter_map(move |word| {
        if word.start < end {
            return None;
        }
        let is_id = || with_id(&text[word.clone()], vault).is_some();
        let span = framed(text.as_bytes(), &word).or_else(|| is_id().then(|| word.clone()))?;
        let start = span.start.max(end);
        end = span.end;
        Some(start..end)
    })
}

/// The entry whose id is in a mention.
pub fn entry<'a>(mention: &str, vault: &'a Vault) -> Option<&'a Entry> {
    words(mention).find_map(|word| with_id(&mention[word], vault))
}

fn with_id<'a>(word: &str, vault: &'a Vault) -> Option<&'a Entry> {
    (word.len() == ID_LENGTH).then(|| vault.get(&word.to_ascii_lowercase()))?
}

/// The runs of ASCII letters and digits. A URL's escape, such as `%3A`, is no part of one.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let mut start = at + bytes[at..].iter().position(u8::is_ascii_alphanumeric)?;
        at = run(bytes, start, |b| b.is_ascii_alphanumeric());
        if before(bytes, start) == b'%' && at - start > 2 {
            start += 2;
        }
        Some(start..at)
    })
}

/// The mention that starts with this word, as in `[PII:…]`, `\[pii:…\]` or `PII:email:…`.
fn framed(text: &[u8], word: &Range<usize>) -> Option<Range<usize>> {
    let name = &OPENING.as_bytes()[1..];
    let written = text.get(word.start..=word.end)?;
    if !written.eq_ignore_ascii_case(name) {
        return None;
    }
    let kind_end = run_up_to(text, word.end + 1, MAX_LENGTH, |b| b.is_ascii_alphabetic());
    let start = match before(text, word.start) {
        b'[' if before(text, word.start - 1) == b'\\' => word.start - 2,
        b'[' => word.start - 1,
        _ if byte(text, kind_end) == b':' => word.start,
        _ => return None,
    };
    let id = kind_end + usize::from(byte(text, kind_end) == b':');
    let end = run_up_to(text, id, MAX_LENGTH, |b| b.is_ascii_alphanumeric());
    let closing = [&b"]"[..], br"\]"]
        .into_iter()
        .find(|it| text[end..].starts_with(it));
    Some(start..end + closing.map_or(0, <[u8]>::len))
}

/// Whether the text around a placeholder would make another address or number of its value, as
/// `.example.net` after an e-mail address does.
pub fn is_joined(text: &str, span: &Range<usize>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    // Scripts from Thai onwards are mostly written without spaces.
    let in_word = |c: char| c.is_alphanumeric() && c < '\u{e00}';
    let is_digit = |c: char| c.is_ascii_digit();
    let goes_on = |rest: &str| rest.starts_with(in_word) || rest.starts_with(OPENING);
    let is_longer_name = goes_on(after)
        || after.strip_prefix('.').is_some_and(goes_on)
        || after
            .strip_prefix('-')
            .is_some_and(|it| it.starts_with(in_word));
    let ends_name = |signs: &[char]| before.trim_end_matches(signs).ends_with(in_word);
    match placeholder::parts(&text[span.clone()]) {
        Some(("email", _)) => {
            is_longer_name || ends_name(&['.', '_', '+', '-']) && !ends_escape(before)
        }
        Some(("ip", _)) => is_longer_name || after.starts_with('@') || before.ends_with(is_digit),
        _ => {
            after.starts_with(is_digit)
                || after.starts_with('@')
                || after.starts_with(OPENING)
                || before.ends_with(is_digit) && !ends_escape(before)
        }
    }
}

/// Whether a text ends in a URL's escape for a separator, as `?q=from%20` does.
fn ends_escape(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [.., b'%', b'2', b'0' | b'2' | b'C' | b'c'] | [.., b'%', b'3', b'A' | b'a' | b'D' | b'd']
    )
}
