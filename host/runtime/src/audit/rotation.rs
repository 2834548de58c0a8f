//! The names of the files that a log is rotated to.

use std::io;
use std::path::{Path, PathBuf};

/// `path` with `.suffix` after its whole name.
pub(super) fn sibling(path: &Path, suffix: impl std::fmt::Display) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{suffix}"));
    name.into()
}

/// The files that the log at `path` was rotated to, with their numbers, oldest first.
pub(super) fn rotated(path: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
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
