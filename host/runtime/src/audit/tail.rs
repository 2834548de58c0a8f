//! Finds where a log's chain ends.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::line::{Link, MAX_LINE, is_torn, trimmed};

#[derive(Default)]
pub(super) struct Tail {
    /// The last whole line.
    pub last: Option<Link>,
    /// How many lines after it were left unfinished by a crash.
    pub torn: u64,
    /// The file does not end with a line break.
    pub open: bool,
}

impl Tail {
    pub fn read(file: &File, len: u64) -> io::Result<Self> {
        // Several lines, as a rule.
        let mut window = 8192;
        loop {
            let start = len.saturating_sub(window);
            let mut bytes = vec![0; (len - start) as usize];
            file.read_exact_at(&mut bytes, start)?;
            let mut lines = bytes.split(|byte| *byte == b'\n');
            if start > 0 {
                lines.next();
            }
            let mut tail = Self {
                open: bytes.last().is_some_and(|last| *last != b'\n'),
                ..Self::default()
            };
            for line in lines.rev().map(trimmed).filter(|line| !line.is_empty()) {
                tail.last = Link::read(line);
                if tail.last.is_some() {
                    return Ok(tail);
                }
                if !is_torn(line) {
                    return Err(io::Error::other(
                        "it ends with something that is no audit line: move it aside, or choose another path",
                    ));
                }
                tail.torn += 1;
            }
            if start == 0 {
                return Ok(tail);
            }
            if window >= MAX_LINE as u64 {
                return Err(io::Error::other(
                    "it is no audit log: move it aside, or choose another path",
                ));
            }
            window *= 4;
        }
    }
}
