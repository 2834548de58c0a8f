//! Paths that were written as for a shell, in places where no shell reads them.

use std::path::{Path, PathBuf};

/// A path that would not mean what its author meant.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// It starts at the home directory, and there is none.
    #[error("there is no home directory for this path to start at: write it in full")]
    NoHome,
    /// This part of it is a variable, or another user's home.
    #[error(
        "`{}` is not expanded here: write the path in full, or start it with ~/ for your home directory",
        crate::text::printable(.0)
    )]
    Unexpanded(String),
}

/// Where `path` leads from `directory`. A leading `~`, `$HOME` or `${HOME}` is the home directory.
///
/// No other variable is expanded, since a hook's environment comes from the agent that it guards.
///
/// # Errors
/// If it holds another variable or `~user`, and no file really has that name.
pub fn resolve_path(path: &Path, directory: &Path) -> Result<PathBuf, PathError> {
    let at_home = ["~", "$HOME", "${HOME}"]
        .iter()
        .find_map(|home| path.strip_prefix(home).ok());
    let (start, rest) = match at_home {
        Some(rest) => {
            let home = std::env::home_dir().filter(|home| home.is_absolute());
            (home.ok_or(PathError::NoHome)?, rest)
        }
        None => (directory.to_owned(), path),
    };
    let mut so_far = start.clone();
    for (position, part) in rest.iter().enumerate() {
        so_far.push(part);
        let part = part.to_string_lossy();
        let is_users_home = position == 0 && at_home.is_none() && part.starts_with('~');
        if (is_users_home || has_variable(&part)) && so_far.symlink_metadata().is_err() {
            return Err(PathError::Unexpanded(part.into_owned()));
        }
    }
    Ok(start.join(rest))
}

fn has_variable(name: &str) -> bool {
    let starts_name = |c: char| c.is_ascii_alphabetic() || "_{(".contains(c);
    name.split('$')
        .skip(1)
        .any(|rest| rest.starts_with(starts_name))
}
