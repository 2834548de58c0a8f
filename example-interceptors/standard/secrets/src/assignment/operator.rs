//! The signs and types that stand between a name and its value.

use masking::scan::{before, byte, is_word, run_up_to};

use crate::text::{MAX_GAP, is_at, is_blank, skip_blanks, starts_with_any};

#[derive(Clone, Copy)]
pub enum Operator {
    Equals,
    Colon,
    Compare,
    /// Gives the value to use if a variable is not set.
    Default,
}

/// What gives a default after a call that reads a variable.
const DEFAULTS: &[&str] = &[
    ") or ",
    ") ??",
    ") ?:",
    ") ||",
    ") {",
    ").unwrap_or(",
    ").orelse(",
];

impl Operator {
    /// The operator at `at`, and where it ends.
    pub fn at(text: &[u8], at: usize) -> Option<(Self, usize)> {
        let (operator, length) = match &text[at..] {
            // A generated password may start with `=` or `>`, but then no space or quote follows.
            [b'=', b'=' | b'>', next, ..]
                if !b" ='\"".contains(next) && !is_blank(before(text, at)) =>
            {
                (Self::Equals, 1)
            }
            [b'=' | b'!', b'=', b'=', ..] => (Self::Compare, 3),
            [b'=' | b'!', b'=', ..] => (Self::Compare, 2),
            [b'=', b'>', ..] => (Self::Colon, 2),
            [b'=', ..] => (Self::Equals, 1),
            [b':', b':', b':', b'=', ..] => (Self::Equals, 4),
            [b':', b':', b'=', ..] | [b'?', b'?', b'=', ..] | [b'|', b'|', b'=', ..] => {
                (Self::Equals, 3)
            }
            [b':' | b'?' | b'+' | b'.', b'=', ..] | [b'<', b'-', ..] | [b':', b'-', ..] => {
                (Self::Equals, 2)
            }
            [b':', b':', ..] => return None,
            [b':', b'*', b'*', b' ', ..] => (Self::Colon, 3),
            [b':', ..] => (Self::Colon, 1),
            [b'|', b'|', ..] | [b'?', b'?' | b':', ..] | [b'o', b'r', b' ', ..] => {
                (Self::Default, 2)
            }

            [b')', ..] => {
                let sign = DEFAULTS.iter().find(|sign| is_at(text, at, sign))?;
                (Self::Default, sign.len())
            }
            _ => return None,
        };
        Some((operator, at + length))
    }
}

/// Past spaces, and onto the next line after YAML's `|` or `>`, or where a string starts there.
pub fn value_start(text: &[u8], after: usize) -> usize {
    let start = skip_blanks(text, after);
    let is_block = matches!(byte(text, start), b'|' | b'>');
    let header = run_up_to(text, start, 2 * usize::from(is_block), |b| {
        b"|>+-".contains(&b)
    });
    if !matches!(byte(text, header), b'\r' | b'\n') {
        return start;
    }
    let next = run_up_to(text, header, MAX_GAP, |b| b.is_ascii_whitespace());
    let is_string = is_blank(before(text, next)) && matches!(byte(text, next), b'"' | b'\'');
    if is_block || is_string { next } else { start }
}

/// For languages that put no colon before a type.
pub fn starts_type(text: &[u8], at: usize) -> bool {
    starts_with_any(
        &text[at..],
        &[
            "string",
            "as string",
            "[]byte",
            "text",
            "varchar",
            "nvarchar",
        ],
    )
}

/// Where the value starts, if a type and `=` stand at `at`.
pub fn after_type(text: &[u8], at: usize) -> Option<usize> {
    let is_type = |b| {
        is_word(b)
            || matches!(
                b,
                b' ' | b'&' | b'\'' | b'<' | b'>' | b'[' | b']' | b'|' | b'?' | b'.' | b'(' | b')'
            )
    };
    let sign = run_up_to(text, at, 40, is_type);
    let is_declared =
        sign > at && (is_blank(before(text, sign)) || !text[at..sign].contains(&b' '));
    let is_balanced = || text[at..sign].contains(&b'(') == text[at..sign].contains(&b')');
    (is_at(text, sign, "=") && is_declared && is_balanced()).then(|| skip_blanks(text, sign + 1))
}
