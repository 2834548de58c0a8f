//! How a command line names its policy.

use std::path::{Path, PathBuf};

use hookcell::PathError;

/// The values of `--config` and `--plugins`. With neither, the policy is the user's own or the
/// built-in one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PolicyPaths {
    /// The configuration.
    pub config: Option<PathBuf>,
    /// A directory of components, which replaces the configuration's `plugins`.
    pub plugins: Option<PathBuf>,
}

impl PolicyPaths {
    pub(crate) const FLAGS: [&str; 2] = ["--config", "--plugins"];

    /// Whether neither flag is there.
    pub fn is_empty(&self) -> bool {
        self.config.is_none() && self.plugins.is_none()
    }

    /// With a leading `~` or `$HOME` expanded, as the command that gets the flags does.
    ///
    /// # Errors
    /// If a path holds any other variable.
    pub fn resolved(&self) -> Result<Self, PathError> {
        let resolve = |path: &Option<PathBuf>| {
            let resolve = |path| hookcell::resolve_path(path, Path::new(""));
            path.as_deref().map(resolve).transpose()
        };
        Ok(Self {
            config: resolve(&self.config)?,
            plugins: resolve(&self.plugins)?,
        })
    }

    /// Whether both lead to the same files, however they are spelled.
    pub fn is_same(&self, other: &Self) -> bool {
        let real = |paths: &Self| {
            let Self { config, plugins } = paths.resolved().unwrap_or_else(|_| paths.clone());
            [config, plugins].map(|path| path.map(|path| path.canonicalize().unwrap_or(path)))
        };
        real(self) == real(other)
    }
}
