//! The JSON Canonicalization Scheme (RFC 8785).

use super::{JsonKind, JsonRef};

impl JsonRef<'_> {
    /// The RFC 8785 form. An integer beyond ±(2⁵³ − 1) has none, and is written as it stands.
    pub fn canonical(self) -> String {
        let mut out = String::with_capacity(self.text().len());
        self.write_canonical(&mut out);
        out
    }

    pub(crate) fn write_canonical(self, out: &mut String) {
        match self.kind() {
            JsonKind::Null | JsonKind::Bool => out.push_str(self.text()),
            JsonKind::Number => write_number(self, out),
            JsonKind::String => write_string(self.text(), out),
            JsonKind::Array => {
                out.push('[');
                for (position, item) in self.items().enumerate() {
                    if position > 0 {
                        out.push(',');
                    }
                    item.write_canonical(out);
                }
                out.push(']');
            }
            JsonKind::Object => {
                out.push('{');
                for (position, key) in self.document.sorted_keys(self.node()).iter().enumerate() {
                    if position > 0 {
                        out.push(',');
                    }
                    write_string(self.at(*key).text(), out);
                    out.push(':');
                    self.at(key + 1).write_canonical(out);
                }
                out.push('}');
            }
        }
    }
}

fn write_number(number: JsonRef<'_>, out: &mut String) {
    let literal = number.text();
    if literal != "-0" && !literal.contains(['.', 'e', 'E']) {
        return out.push_str(literal);
    }
    let value: f64 = literal.parse().expect("checked when indexed");
    out.push_str(ryu_js::Buffer::new().format_finite(value));
}

/// Only the escapes `\/` and `\u` can differ from their canonical form. The rest is copied.
fn write_string(literal: &str, out: &mut String) {
    let bytes = literal.as_bytes();
    let mut copied = 0;
    let mut escaped = 0;
    for at in memchr::memchr_iter(b'\\', bytes) {
        if at < escaped {
            continue;
        }
        let (character, len) = match bytes[at + 1] {
            b'/' => ('/', 2),
            b'u' => unicode_escape(&bytes[at..]),
            _ => {
                escaped = at + 2;
                continue;
            }
        };
        out.push_str(&literal[copied..at]);
        write_character(character, out);
        copied = at + len;
        escaped = copied;
    }
    out.push_str(&literal[copied..]);
}

/// The character that the `\u` escape at the start stands for, and the escape's length.
fn unicode_escape(bytes: &[u8]) -> (char, usize) {
    let unit = |digits: &[u8]| {
        let values = digits
            .iter()
            .filter_map(|digit| char::from(*digit).to_digit(16));
        values.fold(0, |unit, value| unit << 4 | value as u16)
    };
    let first = unit(&bytes[2..6]);
    match char::from_u32(first.into()) {
        Some(character) => (character, 6),
        None => {
            let next = bytes[6..].strip_prefix(br"\u");
            let second = next.map_or(0, |digits| unit(&digits[..4]));
            match char::decode_utf16([first, second]).next() {
                Some(Ok(character)) => (character, 12),
                _ => (char::REPLACEMENT_CHARACTER, 6),
            }
        }
    }
}

fn write_character(character: char, out: &mut String) {
    match character {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\u{8}' => out.push_str("\\b"),
        '\t' => out.push_str("\\t"),
        '\n' => out.push_str("\\n"),
        '\u{c}' => out.push_str("\\f"),
        '\r' => out.push_str("\\r"),
        '\0'..'\u{20}' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
        _ => out.push(character),
    }
}
