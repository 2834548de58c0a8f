//! Nearby words that say what a number is, where its form alone does not.

use masking::scan::{before, byte, is_word, run_back, run_up_to};

/// About the length of "phone number on the account is".
const REACH: usize = 40;

/// Words that make the number something else, as in "call id" or "phone order".
#[rustfmt::skip]
const OTHER_THINGS: &[&str] = &[
    "amount", "balance", "bug", "bytes", "code", "count", "created", "cve", "date", "duration",
    "flag", "flags", "hash", "id", "invoice", "mask", "ms", "ns", "offset", "order", "price",
    "reference", "seed", "serial", "size", "ticket", "time", "timeout", "timestamp", "took", "total",
    "version",
];

/// Words that may end a name without changing what it is of, as in `phone_number_home`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "addr", "address", "alt", "business", "day", "evening", "home", "main", "nbr", "no", "nr", "num",
    "number", "numbers", "office", "other", "personal", "primary", "raw", "secondary", "security",
    "value", "work",
];

/// What a count or a measure is of.
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "bits", "byte", "bytes", "calls", "cycles", "gb", "hz", "items", "iterations", "kb", "mb",
    "microseconds", "milliseconds", "ms", "nanoseconds", "ns", "ops", "records", "requests", "rows",
    "sec", "seconds", "ticks", "times", "tokens", "units", "us", "users",
];

pub fn is_any(word: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// The words of a text, last first. Splits `homePhone` too.
pub fn words_back(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && (a.is_ascii_uppercase() || b.is_ascii_lowercase())
    };
    text.chunk_by(one_word).rev().filter(|word| word.len() > 1)
}

/// The text shortly before `at`, back to the last number.
pub fn lead(text: &[u8], at: usize) -> &[u8] {
    &text[run_back(text, at, REACH, |b| !b.is_ascii_digit())..at]
}

/// Whether one of `words` comes shortly before `at`, with no other number or subject between.
pub fn leads_up_to(text: &[u8], at: usize, words: &[&str]) -> bool {
    let nearest_first = || words_back(lead(text, at));
    let distance = nearest_first().position(|word| is_any(word, words));
    distance.is_some_and(|distance| {
        !nearest_first()
            .take(distance)
            .any(|it| is_any(it, OTHER_THINGS))
    })
}

/// Whether a variable or a column is named for one of `words`: `home_phone`, but not `phone_model`.
pub fn is_name_for(name: &[u8], words: &[&str]) -> bool {
    let subject = words_back(name).find(|word| !is_any(word, QUALIFIERS));
    subject.is_some_and(|word| is_any(word, words))
}

/// The name in `name = ` or `name: Type = `, if that comes straight before `at`.
pub fn assigned_name(text: &[u8], at: usize) -> Option<&[u8]> {
    let skip_spaces = |at| run_back(text, at, REACH, |b| b == b' ');
    let word_before = |end| run_back(text, end, 2 * REACH, is_word)..end;
    let sign = skip_spaces(at);
    if before(text, sign) != b'=' {
        return None;
    }
    let word = word_before(skip_spaces(sign - 1));
    let colon = skip_spaces(word.start);
    let name = if before(text, colon) == b':' && word.end + 1 < sign {
        word_before(colon - 1)
    } else {
        word
    };
    Some(&text[name]).filter(|name| !name.is_empty())
}

/// The word after `at`, and whether a phrase goes on from it.
fn next_word(text: &[u8], at: usize) -> (&[u8], bool) {
    let start = run_up_to(text, at, 3, |b| matches!(b, b' ' | b'-' | b'('));
    let end = run_up_to(text, start, REACH, |b| b.is_ascii_alphabetic());
    let goes_on = byte(text, end) == b' ' && byte(text, end + 1).is_ascii_alphabetic();
    (&text[start..end], goes_on)
}

/// Whether one of `words` is a label after `at`, as in `… (mobile)`, and not the start of a phrase.
pub fn comes_after(text: &[u8], at: usize, words: &[&str]) -> bool {
    let (word, goes_on) = next_word(text, at);
    !goes_on && is_any(word, words)
}

/// Whether a unit such as "ns" follows `at`. In capitals, "US" and "MS" are places.
pub fn has_unit(text: &[u8], at: usize) -> bool {
    let (word, _) = next_word(text, at);
    byte(text, at + 1) != b'('
        && is_any(word, UNITS)
        && !matches!(word, b"US" | b"MS" | b"Ms" | b"GB")
}
