//! Passwords in URLs, and in the `user:password@tcp(host)` of Go's MySQL driver.

use std::ops::Range;

use masking::Detection;
use masking::scan::{byte, run, run_back, run_up_to};

use crate::name::Name;
use crate::randomness::{IRREGULAR, score};
use crate::text::{ends_with_any, is_exactly_at, is_name, is_quote};
use crate::value::{SAMPLE, Syntax, grade, is_code, is_placeholder, is_stock, judge};

pub const KIND: &str = "url_password";

pub const SCHEME_END: &str = "://";
pub const TCP: &str = "@tcp(";

/// Hosts that are reserved for examples.
const RESERVED: &[&str] = &[
    ".example",
    ".invalid",
    ".test",
    "example.com",
    "example.net",
    "example.org",
];

/// The search of one text.
#[derive(Default)]
pub struct Search {
    /// The first `@` after the latest URL's scheme, or the text's end.
    next_sign: usize,
    last_tcp: usize,
}

impl Search {
    /// The password of the address that has [`SCHEME_END`] or [`TCP`] at `at`, if there is one.
    /// Places must rise.
    pub fn at(&mut self, text: &[u8], at: usize) -> Option<Detection> {
        if is_exactly_at(text, at, TCP) {
            return before_tcp(text, std::mem::replace(&mut self.last_tcp, at), at);
        }
        if !is_exactly_at(text, at, SCHEME_END) {
            return None;
        }
        if self.next_sign <= at {
            self.next_sign = memchr::memchr(b'@', &text[at..]).map_or(text.len(), |it| at + it);
        }
        // Where slashes were escaped there are more than two.
        (self.next_sign < text.len()).then(|| in_url(text, run(text, at + 1, |b| b == b'/')))?
    }
}

#[inline(never)]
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
#[inline(never)]
fn before_tcp(text: &[u8], floor: usize, sign: usize) -> Option<Detection> {
    let word = run_back(text, sign, sign - floor, |b| b > b' ');
    let colon = word + memchr::memchr(b':', &text[word..sign])?;
    let user = run_back(text, colon, colon - word, is_name);
    let host = sign + TCP.len();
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
