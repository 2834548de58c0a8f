//! The limits that keep time and memory linear, whatever the input.

use crate::Unread;

/// Far deeper than commands are written, and far shallower than a guest's stack.
const DEPTH: usize = 64;
/// About the memory that a word or a node takes besides its text.
const PIECE: usize = 128;
/// Room for about 50,000 words, each of which is parsed, expanded and listed.
const BASE: usize = 32 << 20;
/// A here-document is copied when parsed, expanded, and passed on through a substitution or two.
const PER_BYTE: usize = 8;

/// Every step pays for the bytes that it copies, so no expansion or second reading is free.
pub(crate) struct Budget {
    left: usize,
    depth: usize,
}

impl Budget {
    pub(crate) fn for_input(bytes: usize) -> Self {
        Self {
            left: BASE.saturating_add(bytes.saturating_mul(PER_BYTE)),
            depth: 0,
        }
    }

    /// Pays for one piece that holds this much text. Pieces are priced so that a long command
    /// buys more text, but few more pieces.
    pub(crate) fn spend(&mut self, bytes: usize) -> Result<(), Unread> {
        self.left = self.left.saturating_sub(PIECE.saturating_add(bytes));
        (self.left > 0).then_some(()).ok_or(Unread::Limit)
    }

    pub(crate) fn descend(&mut self) -> Result<(), Unread> {
        self.spend(0)?;
        if self.depth == DEPTH {
            return Err(Unread::Limit);
        }
        self.depth += 1;
        Ok(())
    }

    pub(crate) fn ascend(&mut self) {
        self.depth -= 1;
    }
}
