//! Opens the input that a command line names.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A file, or stdin.
pub struct Source {
    /// Its bytes.
    pub reader: Box<dyn Read>,
    /// What to call it in a message.
    pub name: String,
    /// Known only for a regular file.
    pub length: Option<u64>,
}

/// Why an input could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The operating system refused.
    #[error("cannot read {0}")]
    Io(PathBuf, #[source] io::Error),
    /// The path names a directory.
    #[error("{0} is a directory: name a file")]
    Directory(PathBuf),
}

impl Source {
    /// `-` is stdin.
    ///
    /// # Errors
    /// If `path` is no file that can be read.
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        if path == Path::new("-") {
            return Ok(Self {
                reader: Box::new(io::stdin()),
                name: "stdin".to_owned(),
                length: None,
            });
        }
        let unreadable = |error| OpenError::Io(path.to_owned(), error);
        let file = File::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return Err(OpenError::Directory(path.to_owned()));
        }
        Ok(Self {
            reader: Box::new(file),
            name: path.display().to_string(),
            length: metadata.is_file().then_some(metadata.len()),
        })
    }
}
