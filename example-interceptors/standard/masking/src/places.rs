//! Finds places in a text 64 at a time, with vector instructions.
//!
//! The host checks its deadline in each turn of a loop and in each call. A search that turns once
//! for each byte, or calls `memchr` once for each match, spends much of its time on that.

pub use wide::u8x16 as Vector;

/// The places in a block: one for each bit of a `u64`.
pub const BLOCK: usize = 64;

/// The bytes in a [`Vector`].
pub const LANES: usize = 16;

/// How far a test may look before a block, and after it.
const BEHIND: usize = 3;
const AHEAD: usize = LANES;

const WINDOW: usize = BEHIND + BLOCK + AHEAD;

/// Some places of a text, and the bytes around them. Outside the text all bytes are 0.
#[derive(Clone, Copy)]
pub struct Block<'a>(&'a [u8; WINDOW]);

impl Block<'_> {
    /// Shows `read` the block that starts at `start`, which lies in `text`.
    #[inline(always)]
    pub fn at<T>(text: &[u8], start: usize, read: impl FnOnce(Block) -> T) -> T {
        let mut padded;
        let around = text.get(start.wrapping_sub(BEHIND)..);
        read(Block(match around.and_then(<[u8]>::first_chunk) {
            Some(window) => window,
            None => {
                padded = [0; WINDOW];
                copy_window(text, start, &mut padded);
                &padded
            }
        }))
    }

    /// The bytes from `offset` on.
    #[inline(always)]
    pub fn vector(self, offset: isize) -> Vector {
        let bytes = self.0[BEHIND.strict_add_signed(offset)..].first_chunk();
        Vector::from_array(*bytes.expect("the offset is within reach"))
    }

    /// A bit for each place, set if `class` accepts the byte at `offset` from that place.
    #[inline(always)]
    pub fn matching(self, offset: isize, class: impl Fn(Vector) -> Vector) -> u64 {
        let part = |at: usize| {
            let accepted = class(self.vector(offset + at.cast_signed()));
            u64::from(accepted.to_bitmask()) << at
        };
        part(0) | part(LANES) | part(2 * LANES) | part(3 * LANES)
    }

    /// A bit for each place, set if the byte at `offset` from that place is `byte`.
    #[inline(always)]
    pub fn equal_to(self, offset: isize, byte: u8) -> u64 {
        self.matching(offset, |bytes| equal(bytes, byte))
    }
}

/// Accepts the bytes that are `byte`.
#[inline(always)]
pub fn equal(bytes: Vector, byte: u8) -> Vector {
    bytes.simd_eq(Vector::splat(byte))
}

/// Accepts the bytes from `first` to `last`.
#[inline(always)]
pub fn between(bytes: Vector, first: u8, last: u8) -> Vector {
    // Moves `first` to the least signed byte, since only those compare in one instruction.
    let rank = (bytes + Vector::splat(0x80u8.wrapping_sub(first))).cast_signed();
    let last = Vector::splat(0x80 + (last - first)).cast_signed();
    (last + 1).simd_gt(rank).cast_unsigned()
}

/// Accepts ASCII letters and digits.
#[inline(always)]
pub fn alphanumeric(bytes: Vector) -> Vector {
    between(bytes | Vector::splat(0x20), b'a', b'z') | between(bytes, b'0', b'9')
}

/// The places that a test selects, in rising order.
pub struct Places<'a, Select> {
    text: &'a [u8],
    select: Select,
    /// Where the latest block ends.
    end: usize,
    /// Its selected places that are still to come.
    left: u64,
}

impl<'a, Select: Fn(Block) -> u64> Places<'a, Select> {
    /// `select` gives a bit for each place of a block, the lowest for the first.
    #[inline]
    pub fn new(text: &'a [u8], select: Select) -> Self {
        Self {
            text,
            select,
            end: 0,
            left: 0,
        }
    }

    /// The next place that is not before `from`.
    #[inline(always)]
    pub fn next_from(&mut self, from: usize) -> Option<usize> {
        if from >= self.end {
            (self.end, self.left) = (from, 0);
        } else {
            self.left &= u64::MAX << (from + BLOCK).saturating_sub(self.end);
        }
        self.next()
    }
}

impl<Select: Fn(Block) -> u64> Iterator for Places<'_, Select> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.left == 0 {
            if self.end >= self.text.len() {
                return None;
            }
            self.left = Block::at(self.text, self.end, &self.select);
            self.end += BLOCK;
        }
        let place = self.end - BLOCK + self.left.trailing_zeros() as usize;
        self.left &= self.left - 1;
        (place < self.text.len()).then_some(place)
    }
}

/// For a block at either end of the text.
#[cold]
#[inline(never)]
fn copy_window(text: &[u8], start: usize, window: &mut [u8; WINDOW]) {
    let part = &text[start.saturating_sub(BEHIND)..text.len().min(start + BLOCK + AHEAD)];
    window[BEHIND.saturating_sub(start)..][..part.len()].copy_from_slice(part);
}

#[cfg(test)]
mod tests;
