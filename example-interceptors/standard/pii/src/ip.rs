//! IP addresses. Loopback addresses, netmasks and the like say nothing of a person, and pass.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use masking::scan::{before, byte, ends_with, is_word, run, run_back, run_up_to};

const MAX_V6: usize = 45;

pub fn v4_at(text: &[u8], start: usize) -> Option<Range<usize>> {
    let end = run_up_to(text, start, 17, |b| b.is_ascii_digit() || b == b'.');
    let end = run_back(text, end, 3, |b| b == b'.');
    if end < start + 7 || is_word(byte(text, end)) {
        return None;
    }
    let address: Ipv4Addr = str::from_utf8(&text[start..end]).ok()?.parse().ok()?;
    let lead = &text[..run_back(text, start, 4, |b| b" :=\"'".contains(&b))];
    let is_version = ends_with(lead, "version") || text[..start].ends_with(b"==");
    let is_host = !matches!(address.octets()[0], 0 | 127 | 224..);
    (is_host && !is_version).then_some(start..end)
}

pub fn find_v6(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let colon = at + memchr::memchr(b':', &text[at..])?;
            let end = run(text, colon, |b| {
                b.is_ascii_hexdigit() || b == b':' || b == b'.'
            });
            let start = run_back(text, colon, colon - at, |b| b.is_ascii_hexdigit());
            at = end;
            // In `addr:2001:…` the first colon ends a label.
            let start = if is_word(before(text, start)) {
                colon + 1
            } else {
                start
            };
            if let Some(span) = v6(text, start, end) {
                return Some(span);
            }
        }
    })
}

fn v6(text: &[u8], mut start: usize, end: usize) -> Option<Range<usize>> {
    if is_word(byte(text, end)) || !(7..=MAX_V6).contains(&(end - start)) {
        return None;
    }
    let mut end = run_back(text, end, 3, |b| b == b'.');
    start += usize::from(text[start] == b':' && text[start + 1] != b':');
    end -= usize::from(text[end - 1] == b':' && text[end - 2] != b':');
    let address: Ipv6Addr = str::from_utf8(&text[start..end]).ok()?.parse().ok()?;
    // Paths such as `Face::add` and slices such as `100::200` parse too, so a short form must lie
    // in a range that is in use: global, unique local or link-local.
    let in_use = matches!(address.segments()[0], 0x2001..=0x3fff | 0xfc00..=0xfdff | 0xfe80);
    let is_full = address
        .segments()
        .iter()
        .filter(|&&segment| segment > 0xff)
        .count()
        >= 4;
    (in_use || is_full).then_some(start..end)
}
