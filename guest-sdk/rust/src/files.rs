//! The one read-only directory that the operator granted. Needs [`Need::Files`](crate::Need::Files).

use std::io::{Error, ErrorKind, Result};

use crate::host;
use crate::wit::files::FileError;

/// Reads a file, by its path within the directory.
///
/// # Errors
///
/// [`ErrorKind::NotFound`], [`ErrorKind::FileTooLarge`], or [`ErrorKind::PermissionDenied`] for
/// what lies outside the directory, is no regular file, or cannot be read.
pub fn read(path: &str) -> Result<Vec<u8>> {
    host::files::read(path).map_err(|error| {
        named(
            path,
            match error {
                FileError::NotFound => ErrorKind::NotFound,
                FileError::Refused => ErrorKind::PermissionDenied,
                FileError::TooLarge => ErrorKind::FileTooLarge,
            },
        )
    })
}

/// Reads a text file.
///
/// # Errors
///
/// Those of [`read`], and [`ErrorKind::InvalidData`] if it is not UTF-8.
pub fn read_to_string(path: &str) -> Result<String> {
    String::from_utf8(read(path)?).map_err(|_| named(path, ErrorKind::InvalidData))
}

fn named(path: &str, kind: ErrorKind) -> Error {
    Error::new(kind, format!("`{path}`: {kind}"))
}
