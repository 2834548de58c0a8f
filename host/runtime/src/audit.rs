//! The audit log: JSON Lines, each line chained to the one before by a hash.

mod line;
mod reader;
mod tail;
mod verify;
mod writer;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use line::Stamp;
pub use reader::{Line, Reader};
pub use verify::{Damage, Report, verify};
pub(crate) use writer::Writer;

/// `path` with `.suffix` after its whole name.
fn sibling(path: &Path, suffix: impl std::fmt::Display) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{suffix}"));
    name.into()
}

/// The files that the log at `path` was rotated to, with their numbers, oldest first.
fn rotated(path: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let directory = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut files = Vec::new();
    for entry in std::fs::read_dir(directory)? {
        let name = PathBuf::from(entry?.file_name());
        let number = name
            .extension()
            .and_then(|digits| digits.to_str()?.parse().ok());
        if let Some(number) = number.filter(|_| name.file_stem() == path.file_name()) {
            files.push((number, path.with_file_name(name)));
        }
    }
    files.sort();
    Ok(files)
}
