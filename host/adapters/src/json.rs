//! JSON that is safe to show on a terminal.

use std::borrow::Cow;
use std::io::{self, Write};

use hookcell::printable;
use serde::Serialize;

/// Writes `value` as one line of JSON.
///
/// JSON lets DEL, C1 controls and bidirectional overrides stand in a string, and a terminal would
/// obey them. They are written as `\u` escapes, which leaves the value the same.
///
/// # Errors
/// If `value` has no JSON form, or `out` fails.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = to_string(value)?;
    line.push('\n');
    out.write_all(line.as_bytes())
}

/// The text of [`write_line`], without the line break.
///
/// # Errors
/// If `value` has no JSON form.
pub fn to_string(value: &impl Serialize) -> io::Result<String> {
    let text = serde_json::to_string(value)?;
    if let Cow::Borrowed(_) = printable(&text) {
        return Ok(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let mut bytes = [0; 4];
        let plain = &*character.encode_utf8(&mut bytes);
        if printable(plain) == plain {
            escaped.push(character);
        } else {
            let units = plain.encode_utf16();
            escaped.extend(units.map(|unit| format!("\\u{unit:04x}")));
        }
    }
    Ok(escaped)
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_holds_no_control_codes_and_keeps_its_value() {
        let text = "é\u{1b}[2J\u{7f}\u{9b}2J\u{202e}\\\"😀";
        let written = super::to_string(&text).unwrap();
        assert_eq!(written, r#""é\u001b[2J\u007f\u009b2J\u202e\\\"😀""#);
        assert_eq!(serde_json::from_str::<String>(&written).unwrap(), text);
    }
}
