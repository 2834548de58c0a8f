//! Finds a session's values again. A detector needs a word such as "phone" near some of them, and
//! a restored value can come back without it, or spelt in another way.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::ops::Range;

use memchr::memmem;
use percent_encoding::percent_decode_str;

use super::vault::Entry;
use crate::Detection;
use crate::scan::{before, byte, run, run_back, run_up_to};

/// From a local phone number to a card.
const DIGITS: std::ops::RangeInclusive<usize> = 7..=19;

/// An international number is also known by so many last digits, as it is dialled at home.
const NATIONAL_DIGITS: usize = 10;

/// The longest local part of an address.
const MAX_LOCAL: usize = 64;
/// Longer than the domains in use.
const MAX_DOMAIN: usize = 128;

/// The kind of each value, by a form that its spellings share.
#[derive(Default)]
pub struct KnownValues {
    /// By their digits.
    numbers: BTreeMap<Vec<u8>, &'static str>,
    /// In lower case.
    emails: BTreeMap<String, &'static str>,
    ips: BTreeMap<Ipv4Addr, &'static str>,
}

impl KnownValues {
    /// IBANs and IPv6 addresses are left out, since their form alone gives them away.
    pub fn new<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut known = Self::default();
        for Entry { kind, value } in entries {
            if value.contains('@') {
                known.emails.insert(value.to_lowercase(), kind);
            } else if let Ok(ip) = value.parse() {
                known.ips.insert(ip, kind);
            } else if !value.contains(|c: char| c.is_alphabetic() || c == ':') {
                let digits = Vec::from_iter(value.bytes().filter(u8::is_ascii_digit));
                if value.starts_with('+') {
                    let national = &digits[digits.len().saturating_sub(NATIONAL_DIGITS)..];
                    known.numbers.insert(national.to_vec(), kind);
                }
                known.numbers.insert(digits, kind);
            }
        }
        known
    }

    pub fn find(&self, text: &str, found: &mut Vec<Detection>) {
        // Where the detector has found a value, its reading of the ends stands.
        let mut taken = Vec::from_iter(found.iter().map(|it| it.span.clone()));
        taken.sort_by_key(|span| span.start);
        let mut add = |(span, kind): (Range<usize>, &'static str)| {
            let last = taken
                .partition_point(|it| it.start < span.end)
                .checked_sub(1);
            if last.is_none_or(|last| taken[last].end <= span.start) {
                found.push(Detection {
                    span,
                    kind,
                    likely_real: true,
                });
            }
        };
        let bytes = text.as_bytes();
        if !self.emails.is_empty() {
            for sign in ["@", "%40"] {
                let signs = memmem::find_iter(bytes, sign).map(|at| at..at + sign.len());
                signs
                    .filter_map(|sign| self.email(text, sign))
                    .for_each(&mut add);
            }
        }
        if self.numbers.is_empty() && self.ips.is_empty() {
            return;
        }
        let mut at = 0;
        while let Some(offset) = bytes[at..].iter().position(u8::is_ascii_digit) {
            let start = at + offset;
            let value = self.ip(text, start).or_else(|| self.number(bytes, start));
            let group_end = || run(bytes, start, |b| b.is_ascii_digit());
            at = value.as_ref().map_or_else(group_end, |(span, _)| span.end);
            value.into_iter().for_each(&mut add);
        }
    }

    /// The address around an `@`, which a URL may have escaped.
    fn email(&self, text: &str, sign: Range<usize>) -> Option<(Range<usize>, &'static str)> {
        let bytes = text.as_bytes();
        let in_domain = |b: u8| b.is_ascii_alphanumeric() || b == b'.' || b == b'-';
        let in_local = |b| in_domain(b) || b"_+%".contains(&b);
        let start = run_back(bytes, sign.start, MAX_LOCAL, in_local);
        let end = run_up_to(bytes, sign.end, MAX_DOMAIN, in_domain);
        let end = start + text[start..end].trim_end_matches(['.', '-']).len();
        let address = percent_decode_str(&text[start..end]).decode_utf8().ok()?;
        Some((start..end, self.emails.get(&address.to_lowercase())?))
    }

    fn ip(&self, text: &str, start: usize) -> Option<(Range<usize>, &'static str)> {
        const LONGEST: usize = "255.255.255.255.1".len();
        let bytes = text.as_bytes();
        if self.ips.is_empty() || follows_digit_and_dot(bytes, start) {
            return None;
        }
        let end = run_up_to(bytes, start, LONGEST, |b| b.is_ascii_digit() || b == b'.');
        let written = text[start..end].trim_end_matches('.');
        Some((
            start..start + written.len(),
            self.ips.get(&written.parse().ok()?)?,
        ))
    }

    /// The longest known number in the groups of digits from `start` on.
    fn number(&self, text: &[u8], start: usize) -> Option<(Range<usize>, &'static str)> {
        let (mut digits, mut count) = ([0; *DIGITS.end()], 0);
        let (mut at, mut longest) = (start, None);
        while byte(text, at).is_ascii_digit() {
            let end = run(text, at, |b| b.is_ascii_digit());
            let Some(room) = digits.get_mut(count..count + end - at) else {
                break;
            };
            room.copy_from_slice(&text[at..end]);
            count += end - at;
            if DIGITS.contains(&count)
                && let Some(kind) = self.numbers.get(&digits[..count])
            {
                longest = Some((end, *kind));
            }
            at = run_up_to(text, end, 2, |b| b" -./()".contains(&b));
        }
        let (end, kind) = longest?;
        let closes = text[start..end].iter().find(|b| b"()".contains(b)) == Some(&b')');
        let has_prefix = before(text, start) == b'+' || before(text, start) == b'(' && closes;
        Some((start - usize::from(has_prefix)..end, kind))
    }
}

fn follows_digit_and_dot(text: &[u8], at: usize) -> bool {
    matches!(text[..at], [.., b'0'..=b'9', b'.'])
}
