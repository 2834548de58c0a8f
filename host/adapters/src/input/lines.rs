//! Reads lines of a bounded length.

use std::io::{self, BufRead, BufReader, Read};

use super::chunk::Chunk;
use super::text::BYTE_ORDER_MARK;

/// What a pipe holds on Linux, so that one read empties it.
const BUFFER_BYTES: usize = 64 << 10;

/// The lines that are not blank, without their ends or a byte-order mark. The rest of a line over
/// the limit is passed over, not kept.
pub struct Lines<R> {
    reader: BufReader<R>,
    limit: usize,
    next_line: u64,
}

impl<R: Read> Lines<R> {
    /// `limit` is in bytes, for each line.
    pub fn new(reader: R, limit: usize) -> Self {
        Self {
            reader: BufReader::with_capacity(BUFFER_BYTES, reader),
            limit,
            next_line: 1,
        }
    }

    /// For a reader that is already part of the way through its file.
    pub fn starting_at(self, next_line: u64) -> Self {
        Self { next_line, ..self }
    }

    pub(super) fn limit(&self) -> usize {
        self.limit
    }

    /// Whether text after the last line has arrived already.
    pub(super) fn has_more_at_hand(&self) -> bool {
        !self.reader.buffer().trim_ascii_start().is_empty()
    }

    fn read(&mut self) -> io::Result<Option<Chunk>> {
        let most = self
            .limit
            .saturating_add(BYTE_ORDER_MARK.len() + "\r\n".len());
        loop {
            let mut bytes = Vec::new();
            let mut bounded = self.reader.by_ref().take(most as u64);
            if bounded.read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            let line = self.next_line;
            self.next_line += 1;
            let cut = bytes.pop_if(|last| *last == b'\n').is_none() && bytes.len() == most;
            if cut {
                self.reader.skip_until(b'\n')?;
            }
            bytes.pop_if(|last| *last == b'\r');
            if bytes.starts_with(BYTE_ORDER_MARK) {
                bytes.drain(..BYTE_ORDER_MARK.len());
            }
            if cut || !bytes.trim_ascii().is_empty() {
                return Ok(Some(Chunk {
                    line,
                    last_line: line,
                    bytes: (!cut && bytes.len() <= self.limit).then_some(bytes),
                }));
            }
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
