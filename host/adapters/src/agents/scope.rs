//! Whose settings hold a hook: one user's, or the whole machine's.

use crate::agents::agent::CodingAgent;
use crate::agents::settings::{Scope, SettingsError, SettingsFile};

/// The file in which `agent` keeps its hooks for `scope`, or `None` if it has no such file.
///
/// # Errors
/// If the file cannot be found or read.
pub fn settings_of(
    agent: &dyn CodingAgent,
    scope: Scope,
) -> Result<Option<SettingsFile>, SettingsError> {
    let path = match scope {
        Scope::User => Some(agent.settings_path()?),
        Scope::System => agent.system_settings_path(),
    };
    path.map(|path| SettingsFile::read_in(scope, path))
        .transpose()
}
