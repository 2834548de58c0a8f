//! Finds and decodes the tokens of well-formed JSON.

use std::borrow::Cow;

/// Gives the offset of each item of an array, or of each key and value of an object in turn.
pub struct Cursor {
    pub at: usize,
    /// A value is skipped only when the next is asked for, so reaching a large one costs nothing.
    on_value: bool,
}

impl Cursor {
    /// `at` is just after an opening bracket, or at one of the values inside.
    pub fn new(at: usize) -> Self {
        let on_value = false;
        Self { at, on_value }
    }

    pub fn next_value(&mut self, json: &str) -> Option<usize> {
        let bytes = json.as_bytes();
        if self.on_value {
            self.at = value_end(bytes, self.at);
        }
        while is_separator(bytes[self.at]) {
            self.at += 1;
        }
        self.on_value = !matches!(bytes[self.at], b']' | b'}');
        self.on_value.then_some(self.at)
    }

    /// The offsets of a key and of its value.
    pub fn next_member(&mut self, json: &str) -> Option<(usize, usize)> {
        Some((self.next_value(json)?, self.next_value(json)?))
    }
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b',' | b':' | b' ' | b'\n' | b'\r' | b'\t')
}

pub fn value_end(bytes: &[u8], mut at: usize) -> usize {
    match bytes[at] {
        b'"' => string_end(bytes, at).0,
        b'[' | b'{' => {
            let mut depth = 0_usize;
            loop {
                match bytes[at] {
                    b'"' => at = string_end(bytes, at).0 - 1,
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' if depth == 1 => return at + 1,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                at += 1;
            }
        }
        _ => {
            let ends = |&byte: &u8| is_separator(byte) || matches!(byte, b']' | b'}');
            (bytes[at..].iter().position(ends)).map_or(bytes.len(), |length| at + length)
        }
    }
}

/// The offsets of the strings in the value at `start`, apart from keys. It takes one pass, however
/// deep they lie.
pub fn strings(json: &str, start: usize) -> impl Iterator<Item = usize> {
    let bytes = json.as_bytes();
    let (mut at, end) = (start, value_end(bytes, start));
    std::iter::from_fn(move || {
        loop {
            let quote = at + json[at..end].find('"')?;
            at = string_end(bytes, quote).0;
            if !json[at..end].trim_ascii_start().starts_with(':') {
                return Some(quote);
            }
        }
    })
}

/// The offset after the closing quote, and whether the string holds an escape.
fn string_end(bytes: &[u8], start: usize) -> (usize, bool) {
    let (mut at, mut escaped) = (start + 1, false);
    loop {
        match bytes[at] {
            b'"' => return (at + 1, escaped),
            b'\\' => (at, escaped) = (at + 2, true),
            _ => at += 1,
        }
    }
}

/// The string whose opening quote is at `start`.
pub fn string(json: &str, start: usize) -> Cow<'_, str> {
    let (end, escaped) = string_end(json.as_bytes(), start);
    let written = &json[start + 1..end - 1];
    if escaped {
        Cow::Owned(unescape(written))
    } else {
        Cow::Borrowed(written)
    }
}

/// serde_json would hold a large string twice more: in a buffer that doubles, and in its result.
fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("\\u") {
            // A whole run is decoded at once, since two escapes may form a surrogate pair.
            let units = std::iter::from_fn(|| {
                let (digits, after) = rest.strip_prefix("\\u")?.split_at(4);
                rest = after;
                u16::from_str_radix(digits, 16).ok()
            });
            let decoded = char::decode_utf16(units);
            text.extend(decoded.map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)));
        } else {
            text.push(match rest.as_bytes()[1] {
                b'b' => '\x08',
                b'f' => '\x0c',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                other => other.into(),
            });
            rest = &rest[2..];
        }
    }
    text + rest
}
