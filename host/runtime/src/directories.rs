//! Where the user's own Hookcell files are. They follow the XDG variables, on macOS too.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

/// The user's configuration: `~/.config/hookcell`.
pub fn config() -> Option<PathBuf> {
    Some(Xdg::new().ok()?.config_dir().join("hookcell"))
}

/// State that outlasts a process: `~/.local/state/hookcell`.
pub fn state() -> Option<PathBuf> {
    Some(Xdg::new().ok()?.state_dir()?.join("hookcell"))
}

/// The state store of hosts that span processes, where the configuration names none.
pub fn state_file() -> Option<PathBuf> {
    let directory = state().filter(|directory| directory.is_absolute())?;
    Some(directory.join("state.db"))
}

/// Compiled code: `$HOOKCELL_CACHE_DIR`, else `~/.cache/hookcell`.
pub fn cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("HOOKCELL_CACHE_DIR").filter(|path| !path.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(Xdg::new().ok()?.cache_dir().join("hookcell")))
}
