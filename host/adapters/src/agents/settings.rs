//! The file in which an agent keeps its hooks, whatever its format.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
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

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One user's, or a project's.
    User,
    /// Those of every user of the machine, which only an administrator can change.
    System,
}

impl Scope {
    /// What follows `install AGENT` on a command line for this scope.
    pub fn flag(self) -> &'static str {
        match self {
            Self::User => "",
            Self::System => " --system",
        }
    }
}

/// A settings file as it was read.
pub struct SettingsFile {
    scope: Scope,
    path: PathBuf,
    text: String,
}

impl SettingsFile {
    /// Reads the file. One that does not exist counts as empty.
    ///
    /// # Errors
    /// If it cannot be read, is a dangling link, or is not UTF-8.
    pub fn read(path: PathBuf) -> Result<Self, SettingsError> {
        Self::read_in(Scope::User, path)
    }

    pub(crate) fn read_in(scope: Scope, path: PathBuf) -> Result<Self, SettingsError> {
        let text = match read_text(&path) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                String::new()
            }
            Err(error) => return Err(SettingsError::Unusable(path, error.into())),
        };
        Ok(Self { scope, path, text })
    }

    /// Whose it is.
    pub fn scope(&self) -> Scope {
        self.scope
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
            scope: self.scope,
            path: self.path.clone(),
            text: edit.text.clone(),
        }
    }

    /// Writes the edit, and says whether that changed anything. The file keeps its owner and mode,
    /// and a link to it stays a link. A new file of the machine's is readable by every user.
    ///
    /// # Errors
    /// If the file is read-only, or cannot be replaced.
    pub fn apply(&self, edit: &SettingsEdit) -> Result<bool, SettingsError> {
        if edit.text == self.text {
            return Ok(false);
        }
        replace(&self.path, &edit.text, self.scope).map_err(|error| self.unwritable(error))?;
        Ok(true)
    }

    /// Deletes the file. Where it is a link, that stays and the file behind it is emptied.
    ///
    /// # Errors
    /// If it cannot be deleted.
    pub fn delete(&self) -> Result<(), SettingsError> {
        match self.path.is_symlink() {
            true => replace(&self.path, "", self.scope),
            false => fs::remove_file(&self.path),
        }
        .map_err(|error| self.unwritable(error))
    }

    fn unwritable(&self, error: io::Error) -> SettingsError {
        let error = match (self.scope, error.kind()) {
            (Scope::System, kind @ ErrorKind::PermissionDenied) => io::Error::new(
                kind,
                "permission denied. Machine-wide settings need root, so run this with sudo",
            ),
            _ => error,
        };
        SettingsError::Unwritable(self.path.clone(), error)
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
fn replace(path: &Path, text: &str, scope: Scope) -> io::Result<()> {
    let (path, old) = match path.canonicalize() {
        Ok(real) => (real.clone(), Some(real.metadata()?)),
        Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => return Err(error),
    };
    let directory = path.parent().ok_or(ErrorKind::IsADirectory)?;
    match scope {
        Scope::User => fs::create_dir_all(directory)?,
        Scope::System => create_public_directory(directory)?,
    }
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    if let Some(old) = old {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        file.as_file().set_permissions(old.permissions())?;
    } else if scope == Scope::System {
        let public = Permissions::from_mode(0o644);
        file.as_file().set_permissions(public)?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Creates `directory` and its missing parents, open to every user whatever the umask is.
fn create_public_directory(directory: &Path) -> io::Result<()> {
    let missing = Vec::from_iter(directory.ancestors().take_while(|path| !path.exists()));
    missing.into_iter().rev().try_for_each(|path| {
        fs::create_dir(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o755))
    })
}
