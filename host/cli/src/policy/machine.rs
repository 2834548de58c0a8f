//! The machine-wide policy, which stands above whichever policy a command finds or is given.
//!
//! Its path is fixed: no flag or variable can move it, since those belong to the user.

use std::io::ErrorKind;
use std::path::Path;

use hookcell::{Config, LoadError};

pub const DIRECTORY: &str = "/etc/hookcell";
pub const FILE: &str = "/etc/hookcell/hookcell.toml";

/// `None` only if there surely is none. A dangling link or a closed directory may hide one, and so
/// counts as a policy that fails to load.
pub fn file() -> Option<&'static Path> {
    let (file, directory) = (Path::new(FILE), Path::new(DIRECTORY));
    let is_absent = matches!(file.symlink_metadata(), Err(e) if e.kind() == ErrorKind::NotFound);
    let dangles = || directory.is_symlink() && !directory.exists();
    (!is_absent || dangles()).then_some(file)
}

/// Whether `path` leads to the machine-wide policy.
pub fn is_file(path: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    path == Path::new(FILE) || real(path).is_some_and(|it| Some(it) == real(Path::new(FILE)))
}

/// `config` below the machine-wide policy, if there is one.
pub fn above(config: Config) -> Result<Config, LoadError> {
    match file() {
        Some(file) => Config::stack([Config::from_file(file)?, config]),
        None => Ok(config),
    }
}
