//! JSON held in a string.

use std::ops::Range;

use serde::de::IgnoredAny;

use crate::scan::{byte, run};

pub enum Token {
    Open,
    Close,
    Key,
    String,
    Number,
}

/// Whether the text is one or more objects, arrays or strings, as in JSON Lines.
pub fn is_json(text: &str) -> bool {
    let mut rest = text.trim_ascii_start();
    while rest.starts_with(['{', '[', '"']) {
        // Skipping a value does not recurse, so any depth is safe.
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if !matches!(values.next(), Some(Ok(_))) {
            return false;
        }
        rest = rest[values.byte_offset()..].trim_ascii_start();
        if rest.is_empty() {
            return true;
        }
    }
    false
}

/// The tokens of valid JSON text, with their places, which serde does not give.
pub fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Token)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            at += 1;
            let token = match bytes.get(start)? {
                b'{' | b'[' => Token::Open,
                b'}' | b']' => Token::Close,
                b'-' | b'0'..=b'9' => {
                    at = run(bytes, at, |b| b.is_ascii_digit() || b"+-.eE".contains(&b));
                    Token::Number
                }
                b'"' => {
                    at += memchr::memchr2(b'"', b'\\', &bytes[at..])?;
                    while bytes[at] == b'\\' {
                        at += 2 + memchr::memchr2(b'"', b'\\', &bytes[at + 2..])?;
                    }
                    at += 1;
                    match byte(bytes, run(bytes, at, |b| b.is_ascii_whitespace())) {
                        b':' => Token::Key,
                        _ => Token::String,
                    }
                }
                _ => continue,
            };
            return Some((start..at, token));
        }
    })
}
