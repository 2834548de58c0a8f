//! The cookies that hold a session.

use masking::Detection;
use masking::scan::{byte, run, run_up_to};

use crate::assignment;
use crate::name::Name;
use crate::text::{holds_any, is_any, is_at, is_blank, is_name, is_quote};
use crate::value::{Secret, Syntax, judge};

pub const WORD: &str = "cookie";

const SESSIONS: &[&str] = &[
    "auth", "identity", "jwt", "login", "logged", "remember", "sess", "sid", "token",
];
const ATTRIBUTES: &[&str] = &["domain", "expires", "max-age", "path", "samesite"];

/// Reads the header or flag whose name ends in the "cookie" at `at`, if there is one. Returns where
/// it ends.
pub fn find(text: &[u8], at: usize, found: &mut Vec<Detection>) -> usize {
    if !is_at(text, at, WORD) {
        return at;
    }
    let end = at + WORD.len();
    let start = run_up_to(text, end, 12, |b| is_quote(b) || b" :=>,[]".contains(&b));
    if start == end {
        end
    } else {
        find_in_list(text, start, found)
    }
}

/// Reads `name=value; name=value`, and returns where that ends.
#[inline(never)]
pub fn find_in_list(text: &[u8], mut at: usize, found: &mut Vec<Detection>) -> usize {
    loop {
        let sign = run_up_to(text, at, 96, |b| is_name(b) || b == b'.');
        let name = &text[at..sign];
        if name.is_empty() || byte(text, sign) != b'=' {
            return at;
        }
        let start = run_up_to(text, sign + 1, 2, |b| b == b'"');
        let end = run(text, start, |b| {
            b > b' ' && !is_quote(b) && !b";,\\".contains(&b)
        });
        if let Some(secret) = judge(Name::Key, Syntax::NearString, &text[start..end])
            && !is_any(name, ATTRIBUTES)
        {
            found.push(Detection {
                span: start..end,
                kind: assignment::KIND,
                // Other cookies mostly track a visitor.
                likely_real: secret == Secret::Likely && holds_any(name, SESSIONS),
            });
        }
        let after = run_up_to(text, end, start - sign - 1, |b| b == b'"');
        if byte(text, after) != b';' {
            return end;
        }
        at = run(text, after + 1, is_blank);
    }
}
