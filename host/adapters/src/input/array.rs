//! The items of one JSON array that may be larger than memory.

use std::io::{self, BufRead};

use super::chunk::Chunk;
use super::nesting::Nesting;

/// Reads up to the array's closing bracket, and no further.
pub struct Array<R> {
    reader: R,
    limit: usize,
    line: u64,
    nesting: Nesting,
    closed: bool,
}

impl<R: BufRead> Array<R> {
    /// `reader` has only white space before its `[`. `limit` is for each item.
    pub fn new(reader: R, limit: usize) -> Self {
        Self {
            reader,
            limit,
            line: 1,
            nesting: Nesting::default(),
            closed: false,
        }
    }

    /// Whether the closing bracket has been read.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// What follows the array, and the line on which it starts.
    pub fn into_rest(self) -> (R, u64) {
        (self.reader, self.line)
    }

    /// The next item. `None` after the closing bracket, or at the end of the input.
    pub fn next_item(&mut self) -> io::Result<Option<Chunk>> {
        let mut item: Option<Chunk> = None;
        while !self.closed {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                break;
            }
            let (mut start, mut end, mut used) = (0, buffer.len(), buffer.len());
            for (at, &byte) in buffer.iter().enumerate() {
                let depth = self.nesting.depth();
                let between_items = depth == 1 && !self.nesting.in_string();
                self.line += u64::from(byte == b'\n');
                if between_items && matches!(byte, b',' | b']') {
                    self.closed = byte == b']';
                    (end, used) = (at, at + 1);
                    break;
                }
                // A stray brace belongs to a bad item: it does not close the array.
                if !(between_items && byte == b'}') {
                    self.nesting.feed(byte);
                }
                if depth > 0 && !byte.is_ascii_whitespace() {
                    let item = item.get_or_insert_with(|| {
                        start = at;
                        Chunk {
                            line: self.line,
                            last_line: self.line,
                            bytes: Some(Vec::new()),
                        }
                    });
                    item.last_line = self.line;
                }
            }
            if let Some(item) = &mut item {
                item.extend(&buffer[start..end], self.limit);
            }
            self.reader.consume(used);
            if end < used && item.is_some() {
                break;
            }
        }
        Ok(item)
    }
}
