//! Values given to secret-looking names: `NAME=value`, `name: "value"`, `--name value`, or a member.

mod name;
mod value;

use std::ops::Range;

use masking::Detection;
use masking::scan::{before, byte, is_word, run, run_back, run_up_to};

use name::Name;
pub use value::is_placeholder;
use value::{SAMPLE, Syntax, is_secret};

pub const KIND: &str = "credential";

/// Bounds each look backwards, which keeps the time linear.
const MAX_NAME: usize = 64;

pub fn find(key: &[u8], text: &[u8], found: &mut Vec<Detection>) {
    if let Some(name) = Name::of(key) {
        let start = skip_scheme(text, 0);
        if is_secret(name, Syntax::Literal, &text[start..]) {
            found.push(Detection {
                span: start..text.len(),
                kind: KIND,
                likely_real: true,
            });
            return;
        }
    }
    let mut at = 0;
    while let Some(offset) = memchr::memchr3(b'=', b':', b'-', &text[at..]) {
        let sign = at + offset;
        let span = if text[sign] == b'-' {
            flag(text, sign)
        } else {
            assigned(text, sign)
        };
        at = span.as_ref().map_or(sign + 1, |span| span.end);
        found.extend(span.map(|span| Detection {
            span,
            kind: KIND,
            likely_real: true,
        }));
    }
}

fn is_quote(b: u8) -> bool {
    matches!(b, b'"' | b'\'' | b'`')
}

fn is_blank(b: u8) -> bool {
    b == b' ' || b == b'\t'
}

fn is_name(b: u8) -> bool {
    is_word(b) || b == b'-'
}

fn assigned(text: &[u8], sign: usize) -> Option<Range<usize>> {
    let name_end = run_back(text, sign, MAX_NAME, |b| {
        is_blank(b) || is_quote(b) || b == b']'
    });
    let written = &text[run_back(text, name_end, MAX_NAME, is_name)..name_end];
    let name = Name::of(written)?;
    let after = match (text[sign], byte(text, sign + 1)) {
        (b':', b'=') | (b'=', b'>') => sign + 2,
        (_, b'=' | b':') => return None,
        _ => sign + 1,
    };
    let start = run(text, after, is_blank);
    // `NAME=value` is the shell's form, where a bare word is no variable.
    let is_shell = text[sign] == b'='
        && (name_end, start) == (sign, after)
        && (written.starts_with(b"--") || !written.iter().any(u8::is_ascii_lowercase));
    value(
        text,
        start,
        name,
        if is_shell {
            Syntax::Literal
        } else {
            Syntax::Bare
        },
    )
}

fn flag(text: &[u8], dash: usize) -> Option<Range<usize>> {
    if byte(text, dash + 1) != b'-' || is_name(before(text, dash)) {
        return None;
    }
    let end = run(text, dash, is_name);
    let name = Name::of(&text[dash..end]).filter(|_| byte(text, end) == b' ')?;
    (byte(text, end + 1) != b'-').then(|| value(text, end + 1, name, Syntax::Bare))?
}

fn value(text: &[u8], at: usize, name: Name, unquoted: Syntax) -> Option<Range<usize>> {
    let quote = Some(byte(text, at)).filter(|&b| is_quote(b));
    let start = skip_scheme(text, run(text, at, |b| Some(b) == quote));
    let holds = |b: u8| match quote {
        Some(quote) => b != quote && b >= b' ',
        None => b > b' ' && !is_quote(b) && !matches!(b, b',' | b';' | b'&' | b'<'),
    };
    let sample = run_up_to(text, start, SAMPLE, holds);
    let syntax = if quote.is_some() {
        Syntax::Literal
    } else {
        unquoted
    };
    if !is_secret(name, syntax, &text[start..sample]) {
        return None;
    }
    let end = run(text, sample, holds);
    let closes = |b| quote.is_none() && matches!(b, b')' | b']' | b'}' | b'.');
    Some(start..run_back(text, end, end - start - 1, closes))
}

/// The scheme of an `Authorization` header is no secret.
fn skip_scheme(text: &[u8], at: usize) -> usize {
    let end = run_up_to(text, at, 6, |b| b.is_ascii_alphabetic());
    let is_scheme = ["bearer", "basic", "token"]
        .iter()
        .any(|s| text[at..end].eq_ignore_ascii_case(s.as_bytes()));
    if is_scheme && byte(text, end) == b' ' {
        end + 1
    } else {
        at
    }
}
