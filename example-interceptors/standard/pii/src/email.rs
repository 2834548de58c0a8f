//! E-mail addresses.

use std::ops::Range;

use masking::scan::{byte, run_back, run_up_to};

use crate::cue::is_any;

/// `logo@2x.png` has the form of an address.
const FILE_ENDINGS: &[&str] = &[
    "avif", "cjs", "css", "gif", "gz", "html", "ico", "jar", "jpeg", "jpg", "js", "json", "lock",
    "mjs", "patch", "pdf", "png", "scss", "service", "slice", "socket", "svg", "tgz", "timer",
    "toml", "ts", "tsx", "txt", "wasm", "webp", "yaml", "yml",
];

/// Longer than the user, password or host of a URL.
const MAX_AUTHORITY: usize = 128;

/// Neither side reads past another `@`, so the time is linear.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| {
        let local = local_part(&text[..at]);
        let domain = domain(&text[at + 1..])?;
        let span = at - local.len()..at + 1 + domain.len();
        let is_other = local.is_empty()
            || is_code(local, domain, &text[span.end..])
            || is_url_login(text.as_bytes(), at);
        (!is_other).then_some(span)
    })
}

/// A git remote, the name of an SSH algorithm, or a product of matrices such as `x@self.weight`.
fn is_code(local: &str, domain: &str, rest: &str) -> bool {
    local == "git"
        || matches!(domain, "openssh.com" | "libssh.org") && local.contains(['-', '2'])
        || ["self.", "this.", "np.", "torch."].iter().any(|name| {
            domain.starts_with(name)
                && (rest.starts_with('(')
                    || domain.len() > name.len() + 3 && domain.matches('.').count() == 1)
        })
}

/// As in `https://user:password@host`. In `imap://pat@example.org@host` the user is an address.
fn is_url_login(text: &[u8], at: usize) -> bool {
    let in_authority = |b: u8| b.is_ascii_alphanumeric() || b"-._~%:!$+*".contains(&b);
    let start = run_back(text, at, MAX_AUTHORITY, in_authority);
    text[..start].ends_with(b"://")
        && byte(text, run_up_to(text, at + 1, MAX_AUTHORITY, in_authority)) != b'@'
}

/// Scripts from Thai onwards are mostly written without spaces, where an address would swallow
/// its sentence.
fn is_letter_or_digit(c: char) -> bool {
    c.is_alphanumeric() && matches!(c, ..'\u{e00}' | '\u{1e00}'..='\u{1fff}')
}

fn local_part(before: &str) -> &str {
    let mut start = before.len();
    for (at, c) in before.char_indices().rev() {
        // An apostrophe belongs to `o'neill`, and not to `to='neill`.
        let is_inner_apostrophe = c == '\'' && before[..at].ends_with(is_letter_or_digit);
        if !(is_letter_or_digit(c)
            || matches!(c, '.' | '_' | '%' | '+' | '-')
            || is_inner_apostrophe)
        {
            break;
        }
        start = at;
    }
    before[start..].trim_start_matches(['.', '+', '-'])
}

fn domain(after: &str) -> Option<&str> {
    let end = after.find(|c| !is_letter_or_digit(c) && c != '.' && c != '-');
    let mut domain = after[..end.unwrap_or(after.len())].split("..").next()?;
    // What follows an address may be joined to it, as in `a@b.com.2024` or `a@b.com-old`.
    loop {
        let (name, last) = domain
            .rsplit_once('.')
            .filter(|(name, _)| !name.is_empty())?;
        let top = if last.starts_with("xn--") {
            last
        } else {
            last.split('-').next()?
        };
        if top.len() >= 2 && (top.starts_with("xn--") || top.chars().all(char::is_alphabetic)) {
            let domain = &domain[..name.len() + 1 + top.len()];
            let is_file = is_any(top.as_bytes(), FILE_ENDINGS);
            let is_number = |part: &str| part.bytes().all(|b| b.is_ascii_digit());
            let is_version = name.contains('.')
                && name
                    .trim_start_matches('v')
                    .split('.')
                    .take(2)
                    .all(is_number);
            return (!is_file && !is_version).then_some(domain);
        }
        domain = name;
    }
}
