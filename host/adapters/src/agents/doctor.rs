//! Finds out whether an agent is really guarded.

mod disk;
mod gateway;
mod probe;

use std::io;
use std::path::PathBuf;

pub use self::disk::network_file_system;
pub use self::gateway::{check_route, start_command};
use crate::agents::agent::CodingAgent;
use crate::agents::check::Check;
use crate::agents::scope::settings_of;
use crate::agents::settings::{Scope, SettingsError};

/// What was found for one agent.
pub enum Diagnosis {
    /// Its settings cannot be read.
    Unreadable(SettingsError),
    /// The hook is not in this file, where it belongs.
    NotInstalled(PathBuf),
    /// The hook is in this file, and these checks were made.
    Installed(PathBuf, Vec<Check>),
}

/// Checks the agent's settings of `scope`, and plays a short session through the hook in them. `None`
/// if the agent has no such settings.
///
/// `forbidden` is a shell command that the policy must not let through. It is judged, and never run.
///
/// # Errors
/// If the hook cannot be tried, as when there is no temporary directory.
pub fn diagnose_in(
    scope: Scope,
    agent: &dyn CodingAgent,
    forbidden: &str,
) -> io::Result<Option<Diagnosis>> {
    let Some(file) = settings_of(agent, scope).transpose() else {
        return Ok(None);
    };
    let read = || {
        let file = file?;
        let installed = agent.remove_hook(&file)?.is_some();
        let checks = installed.then(|| agent.check_settings(&file)).transpose()?;
        Ok((file, checks))
    };
    Ok(Some(match read() {
        Err(error) => Diagnosis::Unreadable(error),
        Ok((file, None)) => Diagnosis::NotInstalled(file.path().to_owned()),
        Ok((file, Some(mut checks))) => {
            checks.extend(probe::play_session(agent, &file, forbidden)?);
            Diagnosis::Installed(file.path().to_owned(), checks)
        }
    }))
}
