//! Reads whole files of text.

use std::io;
use std::path::Path;

/// What some editors put at the start of a file.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A whole file of text.
///
/// # Errors
/// If it cannot be read, or is not UTF-8.
pub fn read_text(path: &Path) -> io::Result<String> {
    let advice = "it is not UTF-8: save it in that encoding";
    String::from_utf8(std::fs::read(path)?)
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, advice))
}

/// With LF line ends, so that a string of several lines is the same on every system.
///
/// # Errors
/// As [`read_text`].
pub fn read_toml(path: &Path) -> io::Result<String> {
    Ok(read_text(path)?.replace("\r\n", "\n"))
}
