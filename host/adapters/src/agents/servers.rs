//! The MCP servers in an agent's settings, and putting the proxy in front of them.
//!
//! Only a server's `command` and `args` are edited, so every other byte of the file stays.

mod entry;
mod json;
mod proxy_command;
mod toml;

use std::path::PathBuf;

use self::entry::{Entry, Splice};
pub use self::proxy_command::ProxyCommand;
use self::proxy_command::{MARK, Wrapped};
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};

/// Where an agent lists its MCP servers.
#[non_exhaustive]
pub struct ServerSettings {
    /// The user's own file, whether or not it exists.
    pub user: PathBuf,
    /// A project's file, from its root. Others share that one, so it is never edited.
    pub project: &'static str,
    /// The format of both.
    pub format: ServerFormat,
}

/// How servers are listed.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum ServerFormat {
    /// JSON with `mcpServers`, at the top and for each of `projects`.
    Json,
    /// TOML with `[mcp_servers.NAME]`.
    Toml,
}

/// One configured server.
#[non_exhaustive]
pub struct Server {
    /// Its name, followed by its project if it is set for only one.
    pub title: String,
    /// Whether the agent starts it.
    pub enabled: bool,
    /// What stands between it and the agent.
    pub route: Route,
}

/// How an agent reaches a server.
#[derive(PartialEq, Eq)]
pub enum Route {
    /// It starts the server's own command.
    Direct,
    /// It starts this copy of Hookcell, with these flags.
    Proxied(String, PolicyPaths),
    /// By a URL, or in another way that the proxy cannot stand in.
    Other,
}

/// Whether `file` may hold a server that [`ServerFormat::wrap`] wrapped. This needs no parsing.
pub fn has_wrapped(file: &SettingsFile) -> bool {
    file.text().contains(MARK)
}

impl ServerFormat {
    /// The servers in `file`.
    ///
    /// # Errors
    /// If it is not in this format.
    pub fn list(self, file: &SettingsFile) -> Result<Vec<Server>, SettingsError> {
        let server = |entry: Entry| Server {
            title: match &entry.project {
                Some(project) => format!("{} (in {project})", entry.name),
                None => entry.name.clone(),
            },
            enabled: entry.enabled,
            route: match (
                &entry.launch,
                entry.launch.as_ref().and_then(Wrapped::parse),
            ) {
                (Some(launch), Some(it)) => {
                    Route::Proxied(launch.command.text.clone(), it.policy())
                }
                (Some(_), None) => Route::Direct,
                (None, _) => Route::Other,
            },
        };
        Ok(Vec::from_iter(
            self.entries(file, file.text())?.into_iter().map(server),
        ))
    }

    /// The edit that brings the wrapped servers up to date. With `all`, it wraps the others too.
    ///
    /// # Errors
    /// If the file is not in this format.
    pub fn wrap(
        self,
        file: &SettingsFile,
        proxy: &ProxyCommand,
        all: bool,
    ) -> Result<SettingsEdit, SettingsError> {
        let quote = |word: &str| match self {
            Self::Json => serde_json::Value::from(word).to_string(),
            Self::Toml => ::toml::Value::from(word).to_string(),
        };
        self.edit(file, |entry| {
            let Some(launch) = &entry.launch else {
                return Vec::new();
            };
            match Wrapped::parse(launch) {
                Some(wrapped) if all || wrapped.is_marked() => wrapped.update(proxy, &quote),
                None if all => proxy.wrap(&entry.name, launch, file.text(), &quote),
                _ => Vec::new(),
            }
        })
    }

    /// The edit that undoes [`Self::wrap`]. A proxy that the user wrote in by hand stays.
    ///
    /// # Errors
    /// If the file is not in this format.
    pub fn unwrap(self, file: &SettingsFile) -> Result<SettingsEdit, SettingsError> {
        self.edit(file, |entry| {
            let wrapped = entry.launch.as_ref().and_then(Wrapped::parse);
            let marked = wrapped.filter(Wrapped::is_marked);
            marked.map_or_else(Vec::new, |wrapped| wrapped.undo(file.text()))
        })
    }

    fn edit(
        self,
        file: &SettingsFile,
        change: impl Fn(&Entry) -> Vec<Splice>,
    ) -> Result<SettingsEdit, SettingsError> {
        let before = self.entries(file, file.text())?;
        let text = entry::spliced(file.text(), before.iter().flat_map(change).collect());
        // Whatever the file's layout, no server may end up running anything else.
        let servers = |entries: &[Entry]| {
            let own = |entry: &Entry| entry.launch.as_ref().map(proxy_command::server_words);
            Vec::from_iter(entries.iter().map(own))
        };
        match self.entries(file, &text) {
            Ok(after) if servers(&after) == servers(&before) => Ok(SettingsEdit {
                text,
                advice: Vec::new(),
            }),
            _ => {
                Err(file
                    .unusable("a server in it cannot be edited safely: give each its own `args`"))
            }
        }
    }

    fn entries(self, file: &SettingsFile, text: &str) -> Result<Vec<Entry>, SettingsError> {
        let entries = match self {
            Self::Json => json::entries(text),
            Self::Toml => toml::entries(text),
        };
        entries.map_err(|cause| file.unusable(cause))
    }
}
