//! The policies of the repositories that an agent works in. Each is a layer below the user's, and
//! only while the user trusts it as it is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookcell::{Config, LoadError};
use hookcell_adapters::agents::hook::{FoundPolicy, Notice};
use sha2::{Digest, Sha256};

use super::find::FILE_NAME;
use super::trusted::{Standing, Trusted};
use crate::terminal;

/// Each `hookcell.toml` in `directories` or above them, outermost first. All count, so that a file
/// in a subdirectory cannot hide the repository's.
pub fn files(directories: &[PathBuf]) -> Vec<PathBuf> {
    let given = directories.iter().filter(|dir| dir.is_absolute());
    let spellings = given.flat_map(|dir| [Some(dir.clone()), dir.canonicalize().ok()]);
    let mut found = BTreeSet::new();
    for start in spellings.flatten() {
        let has_policy = |dir: &&Path| dir.join(FILE_NAME).symlink_metadata().is_ok();
        let holders = start.ancestors().filter(has_policy);
        found.extend(holders.filter_map(|dir| dir.canonicalize().ok()));
    }
    found.iter().map(|dir| dir.join(FILE_NAME)).collect()
}

/// `config` with the trusted policies of `directories` below it, and a notice on each of the others.
pub fn below(config: Config, directories: &[PathBuf]) -> Result<FoundPolicy, LoadError> {
    let (mut lower, mut notices) = (Vec::new(), Vec::new());
    for file in files(directories) {
        if is_layer_of(&config, &file) {
            continue;
        }
        match Trusted::find(&file) {
            // A file in the home directory is no repository's, and would be named in every session.
            Ok(None) if file.parent().is_some_and(holds_home) => {}
            Ok(None) => notices.push(notice(&file, "you have not trusted it", "")),
            Err(error) => notices.push(notice(&file, &format!("{error:#}"), "")),
            Ok(Some(trusted)) => match trusted.standing()? {
                Standing::Holds(config) => lower.push(*config),
                Standing::Changed(path) => {
                    let what = match path == file {
                        true => "it".to_owned(),
                        false => terminal::path(&path),
                    };
                    let why = format!("{what} has changed since you trusted it");
                    notices.push(notice(&file, &why, &trusted.version()));
                }
            },
        }
    }
    let config = match lower.is_empty() {
        true => config,
        false => Config::stack([config].into_iter().chain(lower))?,
    };
    Ok(FoundPolicy { config, notices })
}

/// Whether `file`, which is one of [`files`], is trusted as it is now.
pub fn is_trusted(file: &Path) -> bool {
    let trusted = Trusted::find(file).ok().flatten();
    trusted.is_some_and(|it| matches!(it.standing(), Ok(Standing::Holds(_))))
}

/// Whether `file` is one of the layers of `config`.
pub fn is_layer_of(config: &Config, file: &Path) -> bool {
    let layers = config.layers().into_iter();
    let mut files = layers.filter_map(|layer| layer.file?.canonicalize().ok());
    file.canonicalize()
        .is_ok_and(|real| files.any(|file| file == real))
}

/// Whether `directory` is the user's home, or above it.
pub fn holds_home(directory: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    home.is_some_and(|home| home.starts_with(directory))
}

/// With `version`, a file that is trusted again and changed again gets a new notice.
fn notice(file: &Path, why: &str, version: &str) -> Notice {
    let text = format!(
        "{} is not used: {why}. To see what it would add, run `hookcell trust` in its directory.",
        terminal::path(file)
    );
    let id = hex::encode(Sha256::digest(format!("{version}{text}")));
    Notice { id, text }
}
