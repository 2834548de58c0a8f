//! Finds the places where one of many words may start, in one pass.

/// Marks the first two bytes of every word, and is built by the compiler. Each bit stands for some
/// third bytes, in either case, so that ordinary text seldom gets further than this table.
pub struct Openings([u8; 1 << 16]);

impl Openings {
    pub const fn new() -> Self {
        Self([0; 1 << 16])
    }

    pub const fn add(&mut self, word: &str) {
        let word = word.as_bytes();
        let thirds = if word.len() > 2 {
            third(word[2])
        } else {
            u8::MAX
        };
        self.0[pair(word[0], word[1])] |= thirds;
    }

    /// Adds a word of small letters as `word`, `Word` and `WORD`.
    pub const fn add_in_any_case(&mut self, word: &str) {
        self.add(word);
        let word = word.as_bytes();
        let capital = word[0].to_ascii_uppercase();
        self.0[pair(capital, word[1])] |= third(word[2]);
        self.0[pair(capital, word[1].to_ascii_uppercase())] |= third(word[2]);
    }

    /// The first such place from `from` on. Most of the time goes here. It tests eight places for
    /// each branch, and inlined it would run out of registers.
    #[inline(never)]
    pub fn next(&self, text: &[u8], from: usize) -> Option<usize> {
        let marks = |w: &[u8]| self.0[pair(w[0], w[1])] & third(w[2]);
        let mut clear = from;
        while let Some(block) = text.get(clear..)?.first_chunk::<10>()
            && (0..8).fold(0, |any, at| any | marks(&block[at..])) == 0
        {
            clear += 8;
        }
        Some(clear + text[clear..].windows(3).position(|w| marks(w) != 0)?)
    }
}

const fn pair(first: u8, second: u8) -> usize {
    u16::from_le_bytes([first, second]) as usize
}

const fn third(b: u8) -> u8 {
    1 << (b % 8)
}
