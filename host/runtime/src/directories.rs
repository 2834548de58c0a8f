//! Where the user's own Hookcell files are. They follow the XDG variables, on macOS too.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use crate::paths::{PathError, resolve_path};

static MOVED_STATE: OnceLock<PathBuf> = OnceLock::new();

/// Makes [`state`] this directory, for a process that was not given the user's environment.
/// Only the first call counts.
#[doc(hidden)]
pub fn move_state(directory: PathBuf) {
    MOVED_STATE.get_or_init(|| directory);
}

/// The user's configuration: `~/.config/hookcell`.
pub fn config() -> Option<PathBuf> {
    Some(Xdg::new().ok()?.config_dir().join("hookcell"))
}

/// State that outlasts a process: `~/.local/state/hookcell`.
pub fn state() -> Option<PathBuf> {
    let usual = || Some(Xdg::new().ok()?.state_dir()?.join("hookcell"));
    MOVED_STATE.get().cloned().or_else(usual)
}

/// The state store of hosts that span processes, where the configuration names none.
pub fn state_file() -> Option<PathBuf> {
    let directory = state().filter(|directory| directory.is_absolute())?;
    Some(directory.join("state.db"))
}

/// The audit log of hooks and proxies, where the configuration names none.
pub fn audit_log() -> Option<PathBuf> {
    let directory = state().filter(|directory| directory.is_absolute())?;
    Some(directory.join("log/audit.jsonl"))
}

/// Compiled code: `$HOOKCELL_CACHE_DIR`, else `~/.cache/hookcell`.
/// There is none if that variable holds a path that [`resolve_path`] refuses.
pub fn cache() -> Option<PathBuf> {
    checked_cache().ok()?
}

pub(crate) fn checked_cache() -> Result<Option<PathBuf>, PathError> {
    match std::env::var_os("HOOKCELL_CACHE_DIR").filter(|path| !path.is_empty()) {
        Some(chosen) => resolve_path(Path::new(&chosen), Path::new("")).map(Some),
        None => Ok(Xdg::new().ok().map(|xdg| xdg.cache_dir().join("hookcell"))),
    }
}
