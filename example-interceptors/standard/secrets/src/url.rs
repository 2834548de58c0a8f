//! Passwords in URLs, and in the `user:password@tcp(host)` of Go's MySQL driver.

use std::ops::Range;

use masking::Detection;
use masking::scan::{byte, run, run_back, run_up_to};

use crate::name::Name;
use crate::randomness::{IRREGULAR, score};
use crate::text::{ends_with_any, is_name, is_quote};
use crate::value::{SAMPLE, Syntax, grade, is_code, is_placeholder, is_stock, judge};

pub const KIND: &str = "url_password";

/// Hosts that are reserved for examples.
const RESERVED: &[&str] = &[
    ".example",
    ".invalid",
    ".test",
    "example.com",
    "example.net",
    "example.org",
];

pub fn find(text: &[u8], found: &mut Vec<Detection>) {
    if memchr::memchr(b'@', text).is_none() {
        return;
    }
    for colon in memchr::memchr_iter(b':', text) {
        if text[colon..].starts_with(b"://") {
            // Where slashes were escaped there are more than two.
            let user = run(text, colon + 1, |b| b == b'/');
            found.extend(in_url(text, user));
        }
    }
    let mut floor = 0;
    for at in memchr::memchr_iter(b'@', text) {
        if text[at..].starts_with(b"@tcp(") {
            found.extend(before_tcp(text, floor, at));
            floor = at;
        }
    }
}

fn in_url(text: &[u8], user: usize) -> Option<Detection> {
    let colon = run(text, user, |b| b > b' ' && !b":/?\"'`<>,".contains(&b));
    if byte(text, colon) != b':' {
        // Forges take a token as the user. Sentry's public key stands there too, in 32 hex digits.
        let name = &text[user..user + memchr::memchr(b'@', &text[user..colon])?];
        let is_public = name.len() == 32 && name.iter().all(u8::is_ascii_hexdigit);
        let secret = judge(Name::Vague, Syntax::NearWord, name)
            .filter(|_| name.len() >= 20 && !is_public)?;
        return Some(secret.at(user..user + name.len(), KIND));
    }
    if text[user..].starts_with(b"[REDACTED:") {
        return None;
    }
    let start = colon + 1;
    let port = run_up_to(text, start, 5, |b| b.is_ascii_digit());
    if port > start + 1 && b"/?\"',)".contains(&byte(text, port)) {
        return None;
    }
    // A password may hold any punctuation that nobody encoded, even an `@`. Stopping at the next
    // URL reads each byte once.
    let (mut sign, mut at) = (None, start);
    while byte(text, at) > b' ' && !text[at - 1..].starts_with(b"://") {
        if text[at] == b'@' {
            sign = Some(at);
            if is_clear_host(text, at + 1) {
                break;
            }
        }
        at += 1;
    }
    let span = start..sign?;
    let sample = &text[start..span.end.min(start + SAMPLE)];
    let leaves_authority = sample.iter().any(|b| b"/?\"'`<>,".contains(b));
    if leaves_authority && (score(sample) < IRREGULAR || is_code(sample)) {
        return None;
    }
    let host = &text[span.end + 1..host_end(text, span.end + 1)];
    detection(text, &text[user..colon], span, host)
}

/// Looks no further back than `floor`.
fn before_tcp(text: &[u8], floor: usize, sign: usize) -> Option<Detection> {
    let word = run_back(text, sign, sign - floor, |b| b > b' ');
    let colon = word + memchr::memchr(b':', &text[word..sign])?;
    let user = run_back(text, colon, colon - word, is_name);
    let host = sign + "@tcp(".len();
    (user < colon && byte(text, colon + 1) != b'/').then(|| {
        detection(
            text,
            &text[user..colon],
            colon + 1..sign,
            &text[host..host_end(text, host)],
        )
    })?
}

fn detection(text: &[u8], user: &[u8], span: Range<usize>, host: &[u8]) -> Option<Detection> {
    let password = &text[span.start..span.end.min(span.start + SAMPLE)];
    let is_known = || {
        let is_example = ends_with_any(host, RESERVED);
        (password == user || is_stock(password)) && (is_example || is_local(host))
            || is_example
                && password.iter().all(u8::is_ascii_lowercase)
                && score(password) < IRREGULAR
    };
    (!password.is_empty() && !is_placeholder(password) && !is_known())
        .then(|| grade(password).at(span, KIND))
}

fn host_end(text: &[u8], start: usize) -> usize {
    run_up_to(text, start, 255, |b| is_name(b) || b == b'.')
}

/// Whether this is too much like a host to be the rest of a password.
fn is_clear_host(text: &[u8], start: usize) -> bool {
    let end = host_end(text, start);
    let (host, next) = (&text[start..end], byte(text, end));
    let has_more = match next {
        b':' => run_up_to(text, end + 1, 2, |b| b.is_ascii_digit()) == end + 3,
        b'/' => run_up_to(text, end + 1, 3, |b| b.is_ascii_lowercase()) == end + 4,
        _ => false,
    };
    let is_long = host.len() >= 7 || host.len() >= 4 && is_quote(next);
    !host.iter().any(u8::is_ascii_uppercase)
        && (is_long && (host.contains(&b'.') || score(host) < 4) || has_more && host.len() >= 2)
}

/// This machine, or a container beside it.
fn is_local(host: &[u8]) -> bool {
    !host.contains(&b'.')
        || host.starts_with(b"127.")
        || host == b"0.0.0.0"
        || ends_with_any(host, &[".localhost", ".docker.internal"])
}
