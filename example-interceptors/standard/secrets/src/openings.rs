//! Finds the places where one of many words may start, in one pass.
//!
//! Words are put in eight groups by their length, and each group has one bit. The text is read in
//! pairs of bytes. A table says for each pair, and for each of the eight places at which a word that
//! covers it could start, which groups have such a word. A place is selected if all pairs leave it a
//! group. This is the shift-and algorithm, with a vector's lanes as the places.

use std::hint::black_box;

use masking::places::{BLOCK, Block, LANES, Vector, equal};
use wide::{u16x8, u64x2};

/// How many places a pair speaks for: half a vector.
const DEPTH: usize = LANES / 2;

/// Only the low five bits of a byte count, which keeps the table small and ignores case.
const CLASSES: usize = 32;

/// The table, which the compiler builds. A pair's row is `DEPTH` cells with every bit set, then a cell
/// for each place, of which the last is that of the pair's second byte. More full cells end it.
pub struct Openings([u8; CLASSES * CLASSES * LANES + DEPTH]);

impl Openings {
    pub const fn new() -> Self {
        let (mut table, mut cell) = ([0; _], 0);
        while cell < table.len() {
            table[cell] = if cell % LANES < DEPTH { u8::MAX } else { 0 };
            cell += 1;
        }
        Self(table)
    }

    /// Adds a word of two bytes or more, in any case.
    pub const fn add(&mut self, word: &str) {
        // A short word accepts any byte past its end, and so would the others of its group.
        let group = match word.len() {
            length @ ..8 => 1 << (length - 2),
            8 | 9 => 1 << 6,
            _ => 1 << 7,
        };
        // How far into the word the pair's second byte is.
        let mut depth = 0;
        while depth < DEPTH {
            let (mut first, first_end) = classes_at(word, depth.wrapping_sub(1));
            while first < first_end {
                let (mut second, second_end) = classes_at(word, depth);
                while second < second_end {
                    self.0[(second * CLASSES + first) * LANES + LANES - 1 - depth] |= group;
                    second += 1;
                }
                first += 1;
            }
            depth += 1;
        }
    }

    /// A bit for each place of the block where a word starts, and for a few others.
    #[inline(always)]
    pub fn select(&self, block: Block) -> u64 {
        let (mut ruled_out, mut current) = (0, self.groups(block, 0));
        let mut add = |at: usize| {
            let next = self.groups(block, at + LANES);
            let [first, second] = current;
            let groups = first.interleave_high(second) & second.interleave_low(next[0]);
            let none = equal(Vector::from_array(groups.to_ne_bytes()), 0).to_bitmask();
            // Without this the host's compiler does all loads first, and runs out of registers.
            ruled_out |= u64::from(black_box(none)) << at;
            current = next;
        };
        add(0);
        add(LANES);
        add(2 * LANES);
        add(BLOCK - LANES);
        !ruled_out
    }

    /// For each half of the vector at `at`, the groups that its pairs leave: first for the `DEPTH`
    /// places before that half, then for its own.
    #[inline(always)]
    fn groups(&self, block: Block, at: usize) -> [u64x2; 2] {
        let pairs = u16x8::from_ne_bytes(block.vector(at.cast_signed()).to_array());
        let rows = (pairs & u16x8::splat(0x1f)) << 4u32 | (pairs & u16x8::splat(0x1f00)) << 1u32;
        let shifted = |pair: usize| {
            let start = usize::from(rows.as_array()[pair]) + DEPTH - 2 - 2 * pair % DEPTH;
            let cells = self.0[start..].first_chunk();
            u64x2::from_ne_bytes(*cells.expect("the table ends with full cells"))
        };
        let half = |at| shifted(at) & shifted(at + 1) & shifted(at + 2) & shifted(at + 3);
        [half(0), half(4)]
    }
}

/// The range of the classes that `word` accepts at `index`. Outside the word that is all.
const fn classes_at(word: &str, index: usize) -> (usize, usize) {
    if index < word.len() {
        let class = word.as_bytes()[index] as usize % CLASSES;
        (class, class + 1)
    } else {
        (0, CLASSES)
    }
}
