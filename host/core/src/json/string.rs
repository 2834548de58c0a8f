//! Reads string literals 64 bytes at a time.
//!
//! Source code and logs have an escape in every line. A reader that stops at each of them spends its
//! time on mispredicted branches, so each block is reduced to masks that have one bit for each byte.

use std::borrow::Cow;

use wide::u8x16;

const BLOCK: usize = 64;
const ODD_BITS: u64 = 0xAAAA_AAAA_AAAA_AAAA;

struct Block([u8x16; 4]);

impl Block {
    /// The start of `bytes`, filled up with spaces.
    #[inline]
    fn of(bytes: &[u8]) -> Self {
        let whole = bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [b' '; BLOCK];
            padded[..bytes.len()].copy_from_slice(bytes);
            padded
        });
        let (lanes, _) = whole.as_chunks();
        Self(std::array::from_fn(|lane| u8x16::from_array(lanes[lane])))
    }

    #[inline]
    fn mask(&self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        let lane = |lane: usize| u64::from(test(self.0[lane]).to_bitmask()) << (16 * lane);
        lane(0) | lane(1) | lane(2) | lane(3)
    }

    /// The bytes that follow a backslash which is not itself escaped. `carry` is 1 if the first byte
    /// does, and is set for the next block.
    #[inline]
    fn escaped(&self, carry: &mut u64) -> u64 {
        let backslashes = self.mask(|bytes| is(bytes, b'\\')) & !*carry;
        // The subtraction borrows along each run of backslashes, which leaves every second one
        // marked, and the byte after a run of odd length.
        let marked = ((backslashes << 1 | ODD_BITS).wrapping_sub(backslashes)) ^ ODD_BITS;
        let escaping = marked & backslashes;
        escaping << 1 | std::mem::replace(carry, escaping >> 63)
    }

    /// The bytes that make an escape which is common, valid and canonical.
    #[inline]
    fn common_escapes(&self) -> u64 {
        self.mask(|it| is(it, b'n') | is(it, b'"') | is(it, b'\\') | is(it, b't') | is(it, b'r'))
    }
}

#[inline]
fn is(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

/// The positions of the set bits of the mask for the block at `start`.
fn positions(start: usize, mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(start + bit as usize)
    })
}

/// A valid literal.
pub(super) struct Literal {
    /// With its quotes.
    pub len: usize,
    /// It has `\u` or `\/`, which the canonical form may write otherwise.
    pub is_respelled: bool,
}

/// Checks the literal that `text` starts with. `None` if it is invalid.
pub(super) fn scan(text: &[u8]) -> Option<Literal> {
    let (mut carry, mut is_respelled, mut checked) = (0, false, 0);
    for start in (1..text.len()).step_by(BLOCK) {
        let block = Block::of(&text[start..]);
        let escaped = block.escaped(&mut carry);
        let is_control = |bytes: u8x16| bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
        let ends = block.mask(|bytes| is(bytes, b'"') | is_control(bytes)) & !escaped;
        let inside = escaped & !ends & ends.wrapping_sub(1);
        for at in positions(start, inside & !block.common_escapes()) {
            match text.get(at)? {
                b'b' | b'f' => continue,
                b'/' => {}
                // The second half of a pair was read with the first.
                b'u' if at < checked => {}
                b'u' => checked = at - 1 + unicode_escape(&text[at - 1..])?.1,
                _ => return None,
            }
            is_respelled = true;
        }
        if let Some(end) = positions(start, ends).next() {
            let len = end + 1;
            return (text[end] == b'"').then_some(Literal { len, is_respelled });
        }
    }
    None
}

/// Decodes a literal that has been indexed, quotes included. Half of a pair becomes U+FFFD.
pub(super) fn decode(literal: &str) -> Cow<'_, str> {
    let inner = &literal[1..literal.len() - 1];
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Cow::Borrowed(inner);
    }
    let mut out = String::with_capacity(inner.len());
    replace_escapes(inner, &mut out, |_| u64::MAX, |it, out| out.push(it));
    Cow::Owned(out)
}

/// Appends the RFC 8785 form of a literal that has been indexed.
pub(super) fn write_canonical(literal: &str, out: &mut String) {
    let uncommon = |block: &Block| !block.common_escapes();
    replace_escapes(literal, out, uncommon, |character, out| match character {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\u{8}' => out.push_str("\\b"),
        '\t' => out.push_str("\\t"),
        '\n' => out.push_str("\\n"),
        '\u{c}' => out.push_str("\\f"),
        '\r' => out.push_str("\\r"),
        '\0'..'\u{20}' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
        _ => out.push(character),
    });
}

/// Appends `text`, and lets `write` stand in for each escape whose second byte `chosen` marks.
fn replace_escapes(
    text: &str,
    out: &mut String,
    chosen: impl Fn(&Block) -> u64,
    write: impl Fn(char, &mut String),
) {
    let (bytes, mut carry, mut copied) = (text.as_bytes(), 0, 0);
    for start in (0..bytes.len()).step_by(BLOCK) {
        let block = Block::of(&bytes[start..]);
        for at in positions(start, block.escaped(&mut carry) & chosen(&block)) {
            if at < copied {
                continue;
            }
            let (character, len) = match bytes[at] {
                b'n' => ('\n', 2),
                b't' => ('\t', 2),
                b'r' => ('\r', 2),
                b'b' => ('\u{8}', 2),
                b'f' => ('\u{c}', 2),
                b'u' => unicode_escape(&bytes[at - 1..]).unwrap_or(('\u{fffd}', 6)),
                itself => (itself.into(), 2),
            };
            out.push_str(&text[copied..at - 1]);
            write(character, out);
            copied = at - 1 + len;
        }
    }
    out.push_str(&text[copied..]);
}

/// The character that the `\u` escape at the start stands for, and the escape's length. `None` if
/// it is malformed, or half of a pair.
fn unicode_escape(bytes: &[u8]) -> Option<(char, usize)> {
    let unit = |bytes: &[u8]| {
        let digits = bytes.strip_prefix(br"\u")?.first_chunk::<4>()?;
        digits.iter().try_fold(0, |unit, digit| {
            Some(unit << 4 | char::from(*digit).to_digit(16)? as u16)
        })
    };
    let first = unit(bytes)?;
    match char::from_u32(first.into()) {
        Some(character) => Some((character, 6)),
        None => {
            let pair = char::decode_utf16([first, unit(&bytes[6..])?]).next()?;
            Some((pair.ok()?, 12))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Literals of up to a few blocks, so that every piece meets every edge of a block.
    #[test]
    fn literals_are_read_as_serde_json_reads_them() {
        #[rustfmt::skip]
        let valid = [
            "a", "n", "u", "/", "é", "😀", "\u{7f}", "0123456789abc", r"\\", r"\\\\\\", r#"\""#, r"\n",
            r"\t", r"\r", r"\b", r"\f", r"\/", r"\u0041", r"\u001F", r"\u005c", r"\ud83d\uDE00",
        ];
        let invalid = ["\\", "\"", "\n", "\0", r"\x", r"\u12", r"\ud83d", r"\ude00"];
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..30_000 {
            let mut text = String::from('"');
            for _ in 0..random.usize(..70) {
                let pieces = if random.u8(..60) == 0 {
                    &invalid[..]
                } else {
                    &valid
                };
                text += pieces[random.usize(..pieces.len())];
            }
            text += ["\"", "\",\"\\x\n\"", ""][random.usize(..3)];

            let mut values = serde_json::Deserializer::from_str(&text).into_iter::<String>();
            let expected = values.next().unwrap().ok();
            let found = scan(text.as_bytes());
            let len = expected.as_ref().map(|_| values.byte_offset());
            assert_eq!(found.as_ref().map(|it| it.len), len, "{text}");
            let Some((found, expected)) = found.zip(expected) else {
                continue;
            };
            let (literal, mut canonical) = (&text[..found.len], String::new());
            assert_eq!(decode(literal), expected, "{text}");
            write_canonical(literal, &mut canonical);
            assert_eq!(canonical, serde_json::to_string(&expected).unwrap());
            assert!(found.is_respelled || canonical == literal, "{text}");
            accepted += 1;
        }
        assert!(accepted > 10_000, "{accepted}");
    }
}
