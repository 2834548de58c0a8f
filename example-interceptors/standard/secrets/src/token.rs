//! Tokens that are known by their prefix.

use masking::Detection;
use masking::scan::{before, byte, run, run_back, run_up_to};

use crate::formats::{Alphabet, FORMATS, Format, Length};

pub const JWT: &str = "jwt";

/// `{"` in base64.
const JWT_PREFIX: &str = "eyJ";

/// Marks the first two bytes of every prefix, and is built by the compiler. Each bit stands for
/// some third bytes, so that ordinary words seldom get further than this table.
static OPENINGS: [u8; 1 << 16] = {
    const fn mark(table: &mut [u8; 1 << 16], prefix: &str) {
        let prefix = prefix.as_bytes();
        let thirds = if prefix.len() > 2 {
            third(prefix[2])
        } else {
            u8::MAX
        };
        table[pair(prefix[0], prefix[1])] |= thirds;
    }
    let mut table = [0; 1 << 16];
    mark(&mut table, JWT_PREFIX);
    let mut format = 0;
    while format < FORMATS.len() {
        let mut prefix = 0;
        while prefix < FORMATS[format].prefixes.len() {
            mark(&mut table, FORMATS[format].prefixes[prefix]);
            prefix += 1;
        }
        format += 1;
    }
    table
};

/// For the first byte and for the second, the formats that have a prefix with it there, as bits.
static CANDIDATES: [[u128; 256]; 2] = {
    let mut tables = [[0; 256]; 2];
    let mut format = 0;
    while format < FORMATS.len() {
        let mut prefix = 0;
        while prefix < FORMATS[format].prefixes.len() {
            let bytes = FORMATS[format].prefixes[prefix].as_bytes();
            tables[0][bytes[0] as usize] |= 1 << format;
            tables[1][bytes[1] as usize] |= 1 << format;
            prefix += 1;
        }
        format += 1;
    }
    tables
};

const fn pair(first: u8, second: u8) -> usize {
    u16::from_le_bytes([first, second]) as usize
}

const fn third(b: u8) -> u8 {
    1 << (b % 8)
}

/// Most of the time goes here. It tests eight places for each branch, and inlined it would run out
/// of registers.
#[inline(never)]
fn next_opening(text: &[u8]) -> Option<usize> {
    let marks = |w: &[u8]| OPENINGS[pair(w[0], w[1])] & third(w[2]);
    let mut clear = 0;
    while let Some(block) = text[clear..].first_chunk::<10>()
        && (0..8).fold(0, |any, at| any | marks(&block[at..])) == 0
    {
        clear += 8;
    }
    Some(clear + text[clear..].windows(3).position(|w| marks(w) != 0)?)
}

pub fn find(text: &[u8], found: &mut Vec<Detection>) {
    let mut at = 0;
    while let Some(offset) = next_opening(&text[at..]) {
        let start = at + offset;
        at = start + 1;
        if starts_word(text, start)
            && let Some((kind, end)) = token(text, start)
        {
            found.push(Detection {
                span: start..end,
                kind,
                likely_real: true,
            });
            at = end;
        }
    }
}

/// Also after a percent-encoded separator, as in `Bearer%20…`.
fn starts_word(text: &[u8], at: usize) -> bool {
    !before(text, at).is_ascii_alphanumeric() || byte(text, at.wrapping_sub(3)) == b'%'
}

fn token(text: &[u8], start: usize) -> Option<(&'static str, usize)> {
    let rest = &text[start..];
    if rest.starts_with(JWT_PREFIX.as_bytes()) {
        return Some((JWT, jwt(text, start)?));
    }
    let mut left = CANDIDATES[0][usize::from(rest[0])] & CANDIDATES[1][usize::from(rest[1])];
    let mut candidates = std::iter::from_fn(|| {
        let format = FORMATS.get(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(format)
    });
    candidates.find_map(|format| {
        let mut prefixes = format.prefixes.iter().map(|prefix| prefix.as_bytes());
        let prefix = prefixes.find(|prefix| rest.starts_with(prefix))?;
        Some((format.kind, body(text, start + prefix.len(), format)?))
    })
}

/// Reads on past the least length only once the token is certain, which keeps the time linear.
fn body(text: &[u8], start: usize, format: &Format) -> Option<usize> {
    let holds = |b| format.alphabet.holds(b);
    let (Length::Exactly(least) | Length::AtLeast(least)) = format.length;
    let end = run_up_to(text, start, least, holds);
    if end - start < least || !looks_random(&text[start..end]) {
        return None;
    }
    match format.length {
        Length::Exactly(_) => (!byte(text, end).is_ascii_alphanumeric()).then_some(end),
        Length::AtLeast(_) => Some(run_back(text, run(text, end, holds), usize::MAX, |b| {
            b == b'.'
        })),
    }
}

/// Tells a token from `xxxxxxxx` and from `your-key-goes-here`.
fn looks_random(body: &[u8]) -> bool {
    let distinct = body.iter().fold(0u128, |seen, b| seen | 1 << (b & 0x7f));
    distinct.count_ones() >= 6
        && body
            .iter()
            .any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
}

/// Three parts if it is signed, five if it is encrypted.
fn jwt(text: &[u8], start: usize) -> Option<usize> {
    let holds = |b| Alphabet::Url.holds(b);
    // Stopping at the next possible start reads each run once, however many it holds.
    let is_restart = |at| text[at..].starts_with(JWT_PREFIX.as_bytes()) && starts_word(text, at);
    let header = (start + 1..text.len()).find(|&at| !holds(text[at]) || is_restart(at))?;
    if header - start < 16 || byte(text, header) != b'.' {
        return None;
    }
    let payload = run(text, header + 1, holds);
    if byte(text, payload) != b'.' {
        return None;
    }
    let end = run(text, payload, |b| Alphabet::Dotted.holds(b));
    Some(run_back(text, end, end - payload - 1, |b| b == b'.'))
}
