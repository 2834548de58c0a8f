//! JSON text, read in place: the target, or JSON held in one of its strings.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;

use crate::literal;
use crate::places::{Block, Places};
use crate::scan::{byte, run, run_back};

#[derive(Clone, Copy, PartialEq, Eq)]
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

/// Shows `visit` each token of valid JSON text, after the name that it lies under. The place of a
/// key or string leaves out its quotes. A key lies under no name, and a value outside any member
/// under `outer_name`.
pub fn walk(json: &str, outer_name: &str, mut visit: impl FnMut(&str, Range<usize>, Token)) {
    // The latest name at each open depth. An array, or a key that is a number, has none of its
    // own, and passes on the one that it lies under. So does a `value` with no label before it.
    let (mut names, mut depth) = (Vec::<(usize, Cow<'_, str>)>::new(), 0);
    // What the member `name` or `key` of an open object says, for a later member `value`.
    let mut labels = Vec::<(usize, Range<usize>)>::new();
    for (mut span, token) in tokens(json) {
        if matches!(token, Token::Key | Token::String) {
            span = span.start + 1..span.end - 1;
        }
        if matches!(token, Token::Key | Token::Close) {
            names.pop_if(|(at, _)| *at == depth);
        }
        let mut name = names.last().map_or(outer_name, |(_, name)| name);
        match token {
            Token::Open => depth += 1,
            Token::Close => {
                labels.pop_if(|(at, _)| *at == depth);
                depth -= 1;
            }
            Token::Key => {
                name = "";
                let key = literal::decode(&json[span.clone()]);
                if is_field(&key, "value") {
                    let label = labels.last().filter(|(at, _)| *at == depth);
                    names.extend(label.map(|(_, span)| (depth, json[span.clone()].into())));
                } else if !key.bytes().all(|b| b.is_ascii_digit()) {
                    names.push((depth, key));
                }
            }
            Token::String if is_field(name, "name") || is_field(name, "key") => {
                if names.last().is_some_and(|(at, _)| *at == depth) {
                    labels.pop_if(|(at, _)| *at == depth);
                    labels.push((depth, span.clone()));
                }
            }
            Token::String | Token::Number => {}
        }
        visit(name, span, token);
    }
}

/// Also as CloudFormation writes it: `ParameterKey` and `ParameterValue`.
fn is_field(key: &str, field: &str) -> bool {
    key.strip_prefix("Parameter")
        .unwrap_or(key)
        .eq_ignore_ascii_case(field)
}

/// Shows `visit` the decoded text of each key, string and number, after the name that it lies under.
pub fn texts(json: &str, mut visit: impl FnMut(&str, &str)) {
    walk(json, "", |name, span, token| {
        if !matches!(token, Token::Open | Token::Close) {
            visit(name, &literal::decode(&json[span]));
        }
    });
}

/// The tokens of valid JSON text, with their places, which serde does not give.
fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Token)> {
    let bytes = text.as_bytes();
    let (mut at, mut quotes) = (0, Places::new(bytes, quotes_that_may_close));
    std::iter::from_fn(
        #[inline(always)]
        move || {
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
                        loop {
                            at = quotes.next_from(at)? + 1;
                            if !is_escaped(bytes, at - 1) {
                                break;
                            }
                        }
                        match byte(bytes, run(bytes, at, |b| b.is_ascii_whitespace())) {
                            b':' => Token::Key,
                            _ => Token::String,
                        }
                    }
                    _ => continue,
                };
                return Some((start..at, token));
            }
        },
    )
}

/// Leaves out the quotes after a single backslash, which are most of the escaped ones.
#[inline(always)]
fn quotes_that_may_close(block: Block) -> u64 {
    match block.equal_to(0, b'"') {
        0 => 0,
        quotes => quotes & (!block.equal_to(-1, b'\\') | block.equal_to(-2, b'\\')),
    }
}

fn is_escaped(bytes: &[u8], quote: usize) -> bool {
    let backslashes = || quote - run_back(bytes, quote, usize::MAX, |b| b == b'\\');
    bytes[quote - 1] == b'\\' && backslashes() % 2 == 1
}
