//! One piece of the input.

/// The text of what should be one JSON value, and the lines that it came from.
#[derive(Debug)]
pub struct Chunk {
    /// Where it starts, from 1.
    pub line: u64,
    /// Where it ends.
    pub last_line: u64,
    /// `None` if it is over the limit.
    pub bytes: Option<Vec<u8>>,
}

impl Chunk {
    /// As in "line 3" or "lines 3-40".
    pub fn place(&self) -> String {
        line_range(self.line, self.last_line)
    }

    /// Adds `more`, or drops all the text if that passes `limit`.
    pub(super) fn extend(&mut self, more: &[u8], limit: usize) {
        match &mut self.bytes {
            Some(bytes) if bytes.len() + more.len() <= limit => bytes.extend_from_slice(more),
            _ => self.bytes = None,
        }
    }
}

pub(crate) fn line_range(first: u64, last: u64) -> String {
    match first == last {
        true => format!("line {first}"),
        false => format!("lines {first}-{last}"),
    }
}
