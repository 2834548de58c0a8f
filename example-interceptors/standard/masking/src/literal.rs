//! The text between the quotes of a valid JSON string, and how its places map to the decoded text.

use std::borrow::Cow;
use std::ops::Range;

use wide::u64x2;

use crate::places::{BLOCK, Block, LANES, Places, Vector, equal};

/// The decoded text. Half of a surrogate pair becomes U+FFFD, so that it hides nothing beside it.
#[inline]
pub fn decode(written: &str) -> Cow<'_, str> {
    match memchr::memchr(b'\\', written.as_bytes()) {
        None => Cow::Borrowed(written),
        Some(_) => Cow::Owned(unescape(written)),
    }
}

/// Code has an escape in every line, so this works on whole blocks, with no branch for each.
#[inline(never)]
fn unescape(written: &str) -> String {
    let bytes = written.as_bytes();
    let (mut text, mut read, mut length) = (vec![0; bytes.len() + BLOCK], 0, 0);
    while read < bytes.len() {
        if bytes[read..].starts_with(br"\u") {
            let (character, size) = unicode_escape(&written[read..]);
            length += character.encode_utf8(&mut text[length..]).len();
            read += size;
            continue;
        }
        let out = text[length..].first_chunk_mut().expect("decoding shrinks");
        let (size, escapes) = Block::at(bytes, read, |block| unescape_block(block, out));
        let size = size.min(bytes.len() - read);
        (read, length) = (read + size, length + size - escapes);
    }
    text.truncate(length);
    debug_assert!(str::from_utf8(&text).is_ok());
    // SAFETY: escapes became whole characters, and all other bytes are those of `written`. Even a
    // byte beyond ASCII after a backslash would stay as it is.
    unsafe { String::from_utf8_unchecked(text) }
}

/// Decodes a block up to its first `\u`. Returns how many bytes that is, and how many escapes.
#[inline(always)]
fn unescape_block(block: Block, out: &mut [u8; BLOCK]) -> (usize, usize) {
    let starts = escape_starts(block.equal_to(0, b'\\'));
    let (letters, mut length) = (starts << 1, 0);
    let mut add = |at: usize| {
        let (bytes, next) = (block.vector(at as isize), block.vector(at as isize + 1));
        let decoded = equal(bytes, b'\\').bitselect(escaped(next), bytes);
        let dropped = [at, at + LANES / 2].map(|half| (letters >> half) as u8);
        let [low, high] = dropped.map(|bits| KEPT[usize::from(bits)]);
        let order = u64x2::from_array([low, high | u64::from_ne_bytes([8; 8])]);
        let kept = decoded.shuffle_zeroing(Vector::from_array(order.to_ne_bytes()));
        let [low, high] = u64x2::from_ne_bytes(kept.to_array()).to_array();
        for (half, dropped) in [(low, dropped[0]), (high, dropped[1])] {
            out[length..][..8].copy_from_slice(&half.to_ne_bytes());
            length += dropped.count_zeros() as usize;
        }
    };
    add(0);
    add(LANES);
    add(2 * LANES);
    add(BLOCK - LANES);
    match starts & block.equal_to(1, b'u') {
        // The letter of the last escape may lie in the next block.
        0 => (
            BLOCK + (starts >> 63) as usize,
            starts.count_ones() as usize,
        ),
        unicode => {
            let size = unicode.trailing_zeros();
            (
                size as usize,
                (starts & !(u64::MAX << size)).count_ones() as usize,
            )
        }
    }
}

/// In each run of backslashes, the first and then every other one. The subtraction borrows along a
/// run, which tells one that starts at an odd place from one that starts at an even place.
#[inline(always)]
fn escape_starts(backslashes: u64) -> u64 {
    const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;
    ((backslashes << 1 | ODD).wrapping_sub(backslashes) ^ ODD) & backslashes
}

/// What each byte stands for after a backslash.
#[inline(always)]
fn escaped(letters: Vector) -> Vector {
    /// What to take from `b`, `f`, `n`, `r` and `t`, by half their distance from `b`.
    const DIFFERENCES: Vector = {
        let mut table = [0; LANES];
        (table[0], table[2], table[6]) = (b'b' - 0x08, b'f' - 0x0c, b'n' - b'\n');
        (table[8], table[9]) = (b'r' - b'\r', b't' - b'\t');
        Vector::from_array(table)
    };
    letters - DIFFERENCES.shuffle_zeroing((letters - Vector::splat(b'b')) >> 1u32)
}

/// For each choice of bytes to drop from eight, as bits, the places of those that are kept.
static KEPT: [u64; 256] = {
    let (mut table, mut dropped) = ([0; 256], 0);
    while dropped < table.len() {
        let (mut places, mut count, mut place) = ([0; 8], 0, 0);
        while place < 8 {
            if dropped >> place & 1 == 0 {
                places[count] = place;
                count += 1;
            }
            place += 1;
        }
        table[dropped] = u64::from_ne_bytes(places);
        dropped += 1;
    }
    table
};

/// Turns places in the decoded text, given in rising order, into places in `written`.
pub fn places(written: &str) -> impl FnMut(usize) -> usize {
    let (mut escapes, mut shift) = (escapes(written).peekable(), 0);
    move |place| {
        while let Some((span, size)) = escapes.next_if(|(span, _)| span.start < place + shift) {
            shift += span.len() - size;
        }
        place + shift
    }
}

/// Each escape, and the size of the character that it stands for.
fn escapes(written: &str) -> impl Iterator<Item = (Range<usize>, usize)> {
    let (bytes, mut at) = (written.as_bytes(), 0);
    let mut backslashes = Places::new(bytes, |block| block.equal_to(0, b'\\'));
    std::iter::from_fn(move || {
        let start = backslashes.next_from(at)?;
        let (character, length) = match bytes[start + 1] {
            b'u' => unicode_escape(&written[start..]),
            _ => ('\\', 2),
        };
        at = start + length;
        Some((start..at, character.len_utf8()))
    })
}

/// The character of the `\u` escape, or pair of them, at the start, and its length as written.
#[inline(never)]
fn unicode_escape(text: &str) -> (char, usize) {
    const LENGTH: usize = r"\u0000".len();
    let unit = |at: usize| {
        let digits = text.get(at..at + LENGTH)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let decoded = char::decode_utf16([0, LENGTH].into_iter().map_while(unit)).next();
    let character = decoded.expect("four hex digits follow in valid JSON");
    let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
    (character, LENGTH * character.len_utf16())
}

#[cfg(test)]
mod tests;
