//! Cuts a stream into JSON values, in bounded memory. Whether a value is valid is for the caller.

mod array;
mod documents;
mod lines;
mod nesting;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use array::Array;
pub use documents::Documents;
pub use lines::Lines;
pub use nesting::Nesting;

/// What some editors put at the start of a file.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A whole file of text.
pub fn read_text(path: &Path) -> io::Result<String> {
    String::from_utf8(std::fs::read(path)?)
        .map_err(|_| io::Error::other("it is not UTF-8: save it in that encoding"))
}

/// With LF line ends, so that a string of several lines is the same on every system.
pub fn read_toml(path: &Path) -> io::Result<String> {
    Ok(read_text(path)?.replace("\r\n", "\n"))
}

/// One piece of the input.
#[derive(Debug)]
pub struct Entry {
    /// Where it starts, from 1.
    pub line: u64,
    pub last_line: u64,
    /// `None` if it is over the limit.
    pub bytes: Option<Vec<u8>>,
}

impl Entry {
    /// As in "line 3" or "lines 3-40".
    pub fn place(&self) -> String {
        match self.line == self.last_line {
            true => format!("line {}", self.line),
            false => format!("lines {}-{}", self.line, self.last_line),
        }
    }

    /// Adds `more`, or lets go of everything if that passes `limit`.
    fn extend(&mut self, more: &[u8], limit: usize) {
        match &mut self.bytes {
            Some(bytes) if bytes.len() + more.len() <= limit => bytes.extend_from_slice(more),
            _ => self.bytes = None,
        }
    }
}

/// A file, or stdin.
pub struct Source {
    pub reader: Box<dyn Read>,
    pub name: String,
    /// Known only for a regular file.
    pub length: Option<u64>,
}

impl Source {
    /// `-` is stdin.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self {
                reader: Box::new(io::stdin()),
                name: "stdin".to_owned(),
                length: None,
            });
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "{name} is a directory: name a file");
        Ok(Self {
            reader: Box::new(file),
            name,
            length: metadata.is_file().then_some(metadata.len()),
        })
    }
}
