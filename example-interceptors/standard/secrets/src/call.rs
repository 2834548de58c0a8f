//! Passwords that are arguments of a call that logs in, as in `smtp.login("amy", "…")`.

use masking::Detection;
use masking::scan::{byte, run_up_to};

use crate::assignment;
use crate::extent::{Around, Value};
use crate::name::Name;
use crate::text::{is_at, skip_blanks};
use crate::value::{SAMPLE, Syntax, is_guid, judge};

/// How the names of such functions end.
pub const CALLEES: &[&str] = &["authenticate(", "connect(", "connection(", "login("];

const MAX_ARGUMENTS: usize = 4;

/// Reads the call whose callee ends in the word at `at`, if there is one. Returns where it stopped.
pub fn find(text: &[u8], at: usize, found: &mut Vec<Detection>) -> usize {
    let Some(callee) = CALLEES.iter().find(|callee| is_at(text, at, callee)) else {
        return at;
    };
    let mut at = at + callee.len();
    for index in 0..MAX_ARGUMENTS {
        let value = Value::at(text, skip_blanks(text, at), Around::Other);
        if value.is_quoted() {
            let sample = &text[value.sample.clone()];
            let is_host = sample.iter().filter(|&&b| b == b'.').count() >= 2;
            // The first argument names the user or the server.
            if index > 0
                && !is_host
                && !is_guid(sample)
                && let Some(secret) = judge(Name::Password, Syntax::NearString, sample)
            {
                found.push(secret.at(value.whole(text), assignment::KIND));
            }
            at = value.sample.end;
        }
        at = run_up_to(text, at, SAMPLE, |b| !b",()\n".contains(&b));
        if byte(text, at) != b',' {
            break;
        }
        at += 1;
    }
    at
}
