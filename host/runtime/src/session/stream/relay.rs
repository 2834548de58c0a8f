//! The gate as a relay uses it: it takes all that has arrived, and then asks once what may go out.

use hookcell_core::Blocked;

use super::{Released, StreamGate};
use crate::session::draft::Draft;

/// How far a response must be past the hold-back before a first judgement can release a word or two.
/// It includes what a part counts beside its text.
const FIRST_WORDS: usize = 48;

#[doc(hidden)]
impl StreamGate {
    /// Gives the incremental emissions and the whole response one sequence number and one line in the
    /// audit log. An incremental emission gets a line of its own only if it denies, asks a person or
    /// passes over a fault.
    pub fn in_one_step(mut self) -> Self {
        self.draft = Some(Draft::default());
        self
    }

    /// As [`Self::push_part`], without judging yet.
    pub fn hold_part(&mut self, part: &str, kind: &str, chunk: &str) {
        self.add(Some(part), kind, chunk);
    }

    /// As [`Self::end_part`], without judging yet.
    pub fn hold_end(&mut self, part: &str) {
        self.parts.end(part);
    }

    /// Takes a whole text that stands beside the others, such as a citation. The next judgement
    /// releases all of it.
    pub fn hold_aside(&mut self, part: &str, kind: &str, text: &str) {
        if self.blocked.is_none() {
            self.parts.add_aside(part, kind, text);
        }
    }

    /// Judges what is held if that can release something, and returns what may go out.
    ///
    /// # Errors
    /// As [`Self::push_part`].
    pub async fn release(&mut self) -> Result<Vec<Released>, Blocked> {
        let is_all_held_back = self.parts.bytes() < self.hold_back.saturating_add(FIRST_WORDS);
        if is_all_held_back && !self.parts.has_one_waiting() {
            return self.check().await.map(|()| Vec::new());
        }
        self.release_named().await
    }

    /// Drops the gate with no record, for a caller that records the stream's end itself.
    pub fn discard(mut self) {
        self.open = None;
    }
}
