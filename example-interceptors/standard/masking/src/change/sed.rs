//! Splits a script for `sed` into the patterns that it looks for and the text that it writes.

use super::Change;

/// Whether an argument starts as `s/old/new/` does, which Perl understands too.
pub fn is_substitution(script: &str) -> bool {
    matches!(
        script.as_bytes(),
        [b's', b'/' | b'|' | b'#' | b'~' | b'!' | b',' | b'@', ..]
    )
}

/// Adds the script's parts to `change`. What is not understood counts as written.
pub fn read(script: &str, change: &mut Change) {
    let mut rest = script;
    loop {
        // Line numbers, separators, and the commands and flags that take no text.
        rest = rest.trim_start_matches(|c: char| {
            c.is_ascii_digit() || c.is_whitespace() || ";{}!,$dgpqI".contains(c)
        });
        match rest.as_bytes() {
            [] => return,
            [b'/', ..] => {
                let (address, after) = until(&rest[1..], b'/');
                change.old.push(address.into());
                rest = after;
            }
            [b's', delimiter, ..] if delimiter.is_ascii_punctuation() => {
                let (pattern, after) = until(&rest[2..], *delimiter);
                let (replacement, after) = until(after, *delimiter);
                change.old.push(pattern.into());
                change.new.push(replacement.into());
                rest = after;
            }
            _ => return change.new.push(rest.into()),
        }
    }
}

/// The text before and after the first delimiter that is not escaped.
fn until(text: &str, delimiter: u8) -> (&str, &str) {
    let mut is_escaped = false;
    let end = text.bytes().position(|b| {
        let ends = b == delimiter && !is_escaped;
        is_escaped = b == b'\\' && !is_escaped;
        ends
    });
    end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
}
