//! IP addresses. Loopback addresses, netmasks and the like say nothing of a person, and pass.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use masking::places::Places;
use masking::scan::{before, byte, ends_with, is_word, run, run_back, run_up_to};

use crate::cue;
use crate::detector::Kind;

const MAX_V6: usize = 45;

/// Sections and versions seldom count higher, and one address in 4,000 has no higher part.
const MAX_NUMBERING: u8 = 31;

/// What a column of addresses is called.
pub const NAMES: &[&str] = &["ip", "ipaddr", "ipaddress", "ips", "ipv"];

#[rustfmt::skip]
const CUES: &[&str] = &[
    "addr", "address", "blocked", "client", "connect", "connected", "connecting", "connection", "dns",
    "dst", "forwarded", "gateway", "host", "hostname", "inet", "ip", "ips", "login", "nameserver",
    "peer", "ping", "proxy", "remote", "request", "resolver", "server", "src", "ssh",
];

/// After one of these, four numbers with dots are something else.
#[rustfmt::skip]
const NUMBERED: &[&str] = &[
    "annex", "appendix", "chapter", "clause", "firmware", "oid", "paragraph", "release", "rev",
    "revision", "rv", "sec", "section", "sections", "ver", "version", "versions",
];

/// What has the form of an IPv4 address.
pub fn v4_at(text: &[u8], start: usize) -> Option<(Ipv4Addr, Range<usize>)> {
    let end = run_up_to(text, start, 17, |b| b.is_ascii_digit() || b == b'.');
    let end = run_back(text, end, 3, |b| b == b'.');
    if end < start + 7 || is_word(byte(text, end)) {
        return None;
    }
    let address: Ipv4Addr = str::from_utf8(&text[start..end]).ok()?.parse().ok()?;
    Some((address, start..end))
}

/// Whether it stands for one machine here, and not for a network, a section, a version or an OID.
pub fn is_host(
    address: Ipv4Addr,
    key: &[u8],
    text: &[u8],
    span: &Range<usize>,
    column: impl FnOnce() -> Option<Kind>,
) -> bool {
    if matches!(address.octets(), [0 | 127 | 224.., ..] | [_, _, 0, 0])
        || is_network(address, text, span.end)
    {
        return false;
    }
    let lead = if span.start == 0 {
        key
    } else {
        &text[..span.start]
    };
    let is_sure = || {
        ends_with(lead, "://")
            || byte(text, span.end) == b':' && byte(text, span.end + 1).is_ascii_digit()
            || text[span.end..].starts_with(b" port ")
            // A web server's log.
            || text[span.end..].starts_with(b" - ") && matches!(before(text, span.start), 0 | b'\n' | b'"')
            || column() == Some(Kind::Ip)
    };
    let starts_comment = ["// ", "/* ", "# ", "* "]
        .iter()
        .any(|mark| ends_with(lead, mark));
    let is_doubtful = is_numbered(lead)
        || is_numbering(address) && (starts_comment || !cue::leads_up_to(lead, lead.len(), CUES));
    !is_doubtful || is_sure()
}

/// As in `10.1.2.0/24`.
fn is_network(address: Ipv4Addr, text: &[u8], end: usize) -> bool {
    if byte(text, end) != b'/' {
        return false;
    }
    let digits = &text[end + 1..run_up_to(text, end + 1, 3, |b| b.is_ascii_digit())];
    let prefix = str::from_utf8(digits)
        .ok()
        .and_then(|it| it.parse::<u32>().ok());
    prefix.is_some_and(|bits| bits < 31 && address.to_bits() << bits == 0)
}

/// Whether what comes straight before says that it is a section or a version.
fn is_numbered(lead: &[u8]) -> bool {
    let label = &lead[..run_back(lead, lead.len(), 8, |b| b" :=\"'-_.(>".contains(&b))];
    let word = &label[run_back(label, label.len(), 24, |b| b.is_ascii_alphabetic())..];
    // `Chrome/120.0.1.2`, but not the path `/hosts/…`.
    let product = lead
        .strip_suffix(b"/")
        .map(|it| run_back(it, it.len(), 24, |b| b.is_ascii_alphabetic()));
    let is_product = product.is_some_and(|at| {
        before(lead, at) == b' '
            && lead[at].is_ascii_uppercase()
            && byte(lead, at + 1).is_ascii_lowercase()
    });
    is_product
        || ends_with(word, "version")
        || cue::words_back(word)
            .next()
            .is_some_and(|word| cue::is_any(word, NUMBERED))
        || label.ends_with("§".as_bytes())
        || [b"==", b">=", b"<=", b"~="]
            .iter()
            .any(|sign| lead.ends_with(*sign))
}

/// Whether its parts are as low as those of a section or a version, or start a common OID.
fn is_numbering(address: Ipv4Addr) -> bool {
    match address.octets() {
        [10, ..] => false,
        [2, 5, 4 | 6 | 13 | 29, _]
        | [1, 3, 101 | 132, _]
        | [2, 23, 133 | 140, _]
        | [2, 6, ..=39, _] => true,
        parts => parts.iter().all(|&part| part <= MAX_NUMBERING),
    }
}

/// Whether only the words around it made this an address.
pub fn may_be_numbering(written: &str) -> bool {
    written.parse().is_ok_and(is_numbering)
}

pub fn find_v6(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (mut at, mut colons) = (0, Places::new(text, |block| block.equal_to(0, b':')));
    std::iter::from_fn(move || {
        loop {
            let colon = colons.next_from(at)?;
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
    // Multicast addresses and masks start with `ff`, and a network's second half is empty.
    let is_host = address.segments()[0] < 0xff00 && address.segments()[4..] != [0; 4];
    (is_host && (in_use || is_full)).then_some(start..end)
}
