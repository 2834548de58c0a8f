//! The file in which an agent keeps its hooks, whatever its format.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use hookcell::BoxError;

use crate::input::read_text;

/// Why an agent's settings cannot be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// Neither the home directory nor this variable says where they are.
    #[error("there is no home directory: set {0}")]
    NoHome(&'static str),
    /// The file cannot be read, or is not in the agent's format.
    #[error("{} cannot be used, and is left as it is: {}", .0.display(), .1)]
    Unusable(PathBuf, BoxError),
    /// The file cannot be replaced.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
}

/// A change to a [`SettingsFile`].
pub struct SettingsEdit {
    /// The file's whole new text.
    pub text: String,
    /// What the user must know or do once the change is made.
    pub advice: Vec<&'static str>,
}

/// A settings file as it was read.
pub struct SettingsFile {
    path: PathBuf,
    text: String,
}

impl SettingsFile {
    /// Reads the file. One that does not exist counts as empty.
    ///
    /// # Errors
    /// If it cannot be read, is a dangling link, or is not UTF-8.
    pub fn read(path: PathBuf) -> Result<Self, SettingsError> {
        let text = match read_text(&path) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                String::new()
            }
            Err(error) => return Err(SettingsError::Unusable(path, error.into())),
        };
        Ok(Self { path, text })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it held.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file as it will be once the edit is written.
    pub fn after(&self, edit: &SettingsEdit) -> Self {
        Self {
            path: self.path.clone(),
            text: edit.text.clone(),
        }
    }

    /// Writes the edit, and says whether that changed anything. The file keeps its owner and mode,
    /// and a link to it stays a link.
    ///
    /// # Errors
    /// If the file is read-only, or cannot be replaced.
    pub fn apply(&self, edit: &SettingsEdit) -> Result<bool, SettingsError> {
        if edit.text == self.text {
            return Ok(false);
        }
        replace(&self.path, &edit.text)
            .map_err(|error| SettingsError::Unwritable(self.path.clone(), error))?;
        Ok(true)
    }

    pub(crate) fn unusable(&self, cause: impl Into<BoxError>) -> SettingsError {
        SettingsError::Unusable(self.path.clone(), cause.into())
    }
}

/// An agent's directory in the user's home, which an environment variable can move.
pub(crate) struct SettingsDirectory {
    pub variable: &'static str,
    pub in_home: &'static str,
}

impl SettingsDirectory {
    /// The absolute path of one of its files.
    pub fn path_of(&self, file: &str) -> Result<PathBuf, SettingsError> {
        let usual = || Some(std::env::home_dir()?.join(self.in_home));
        let directory = self.moved_to().or_else(usual);
        let path = directory
            .ok_or(SettingsError::NoHome(self.variable))?
            .join(file);
        std::path::absolute(&path).map_err(|error| SettingsError::Unusable(path, error.into()))
    }

    /// The paths of these files if the variable is set, and otherwise none.
    pub fn moved(&self, files: &[&str]) -> Vec<PathBuf> {
        let paths = |directory: PathBuf| files.iter().map(|file| directory.join(file)).collect();
        self.moved_to().map_or_else(Vec::new, paths)
    }

    fn moved_to(&self) -> Option<PathBuf> {
        let value = std::env::var_os(self.variable).filter(|path| !path.is_empty());
        value.map(PathBuf::from)
    }
}

/// Renames a new file over the one that `path` leads to, so that a reader sees all of it or none.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let (path, old) = match path.canonicalize() {
        Ok(real) => (real.clone(), Some(real.metadata()?)),
        Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => return Err(error),
    };
    let directory = path.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    if let Some(old) = old {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
