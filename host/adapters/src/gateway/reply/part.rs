//! One text of a reply: what came, what the gate released, and what the client has been sent.

/// The offsets here are in bytes of the text that came.
#[derive(Default)]
pub struct Part {
    received: String,
    /// How far what was released is the same.
    same: usize,
    /// All that was released, once that differs after `same`, whatever follows.
    changed: Option<String>,
    /// Where the latest piece ends. A copy may have brought more.
    last_piece: usize,
    /// How much of what was released has gone out in pieces.
    sent: usize,
    /// No more text will come.
    pub has_ended: bool,
    /// All of it has been released.
    is_done: bool,
}

impl Part {
    pub fn received(&self) -> &str {
        &self.received
    }

    pub fn receive(&mut self, text: &str, is_piece: bool) {
        self.received += text;
        if is_piece {
            self.last_piece = self.received.len();
        }
    }

    pub fn end(&mut self) {
        self.has_ended = true;
        self.is_done |= self.received.is_empty();
    }

    pub fn release(&mut self, text: &str, is_last: bool) {
        self.is_done |= is_last;
        if let Some(changed) = &mut self.changed {
            return changed.push_str(text);
        }
        let (before, after) = self.received.split_at(self.same);
        let pairs = after.bytes().zip(text.bytes());
        let common = pairs.take_while(|(old, new)| old == new).count();
        self.same += common;
        if common < text.len() || (is_last && common < after.len()) {
            self.changed = Some([before, text].concat());
        }
    }

    fn released(&self) -> &str {
        (self.changed.as_deref()).unwrap_or_else(|| &self.received[..self.same])
    }

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Whether the text up to `end` is known to pass as it came. A transform may still add to its end.
    pub fn keeps(&self, end: usize) -> bool {
        end <= self.same && (end < self.received.len() || (self.is_done && self.changed.is_none()))
    }

    /// Whether [`Self::keeps`] has its final answer.
    pub fn is_decided(&self, end: usize) -> bool {
        self.keeps(end) || self.changed.is_some()
    }

    /// The last piece waits to the end, since it must carry whatever is released after the others.
    pub fn can_send_piece(&self, end: usize) -> bool {
        self.is_done || (end < self.last_piece && self.is_decided(end))
    }

    /// What the next piece, which ends at `end`, holds now. `None` if it passes as it came.
    pub fn send_piece(&mut self, end: usize) -> Option<&str> {
        if self.keeps(end) {
            self.sent = end;
            return None;
        }
        let (start, end) = (self.sent, self.released().len());
        self.sent = end;
        Some(&self.released()[start..])
    }

    /// What a copy of the text up to `end` holds now. `None` if it passes as it came.
    pub fn copy(&self, end: usize) -> Option<&str> {
        (!self.keeps(end)).then(|| self.released())
    }
}
