//! Nearby words that say what a number is, where its form alone does not.

use masking::scan::{byte, run_back, run_up_to};

/// About the length of "phone number on the account is".
const REACH: usize = 40;

/// Words that make the number something else, as in "call id" or "phone order".
const OTHER_THINGS: &[&str] = &[
    "amount",
    "balance",
    "bytes",
    "code",
    "count",
    "created",
    "date",
    "id",
    "invoice",
    "ms",
    "order",
    "price",
    "reference",
    "serial",
    "ticket",
    "time",
    "timestamp",
    "total",
    "version",
];

fn is_any(word: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// Whether one of `words` comes shortly before `at`, with no other number or subject between.
pub fn leads_up_to(text: &[u8], at: usize, words: &[&str]) -> bool {
    let lead = &text[run_back(text, at, REACH, |b| !b.is_ascii_digit())..at];
    // Splits `homePhone` too.
    let one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && (a.is_ascii_uppercase() || b.is_ascii_lowercase())
    };
    let nearest_first = lead.chunk_by(one_word).rev().filter(|word| word.len() > 1);
    nearest_first
        .take_while(|word| !is_any(word, OTHER_THINGS))
        .any(|word| is_any(word, words))
}

/// Whether one of `words` is a label after `at`, as in `… (mobile)`, and not the start of a phrase.
pub fn comes_after(text: &[u8], at: usize, words: &[&str]) -> bool {
    let start = run_up_to(text, at, 3, |b| matches!(b, b' ' | b'-' | b'('));
    let end = run_up_to(text, start, REACH, |b| b.is_ascii_alphabetic());
    let goes_on = byte(text, end) == b' ' && byte(text, end + 1).is_ascii_alphabetic();
    !goes_on && is_any(&text[start..end], words)
}
