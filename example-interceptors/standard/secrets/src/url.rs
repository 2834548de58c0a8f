//! Passwords in URLs.

use masking::Detection;
use masking::scan::run;

use crate::assignment::is_placeholder;

pub const KIND: &str = "url_password";

pub fn find(text: &[u8], found: &mut Vec<Detection>) {
    for colon in memchr::memchr_iter(b':', text) {
        if !text[colon..].starts_with(b"://") {
            continue;
        }
        // Where slashes were escaped there are more than two.
        let start = run(text, colon + 1, |b| b == b'/');
        let end = run(text, start, |b| b > b' ' && !b"/?\"'`<>,".contains(&b));
        let authority = &text[start..end];
        // A password may hold an `@` that nobody encoded, so the last one ends it.
        if let Some(at) = memchr::memrchr(b'@', authority)
            && let Some(colon) = memchr::memchr(b':', &authority[..at])
            && !is_placeholder(&authority[colon + 1..at])
        {
            found.push(Detection {
                span: start + colon + 1..start + at,
                kind: KIND,
                likely_real: true,
            });
        }
    }
}
