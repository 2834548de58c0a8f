//! The MCP servers in an agent's settings, and putting the proxy in front of them.
//!
//! Only the members that say how a server is reached are edited, so every other byte of the file stays.

mod entry;
mod json;
mod proxy_command;
mod remote;
mod table;
mod toml;

use std::path::PathBuf;

use self::entry::{Entry, Splice};
pub use self::proxy_command::ProxyCommand;
use self::proxy_command::{MARK, Wrapped};
use self::remote::Remote;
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
    /// It connects to a URL.
    Remote(RemoteRoute),
    /// In a way that the proxy cannot stand in for.
    Other,
}

/// What an agent's settings say of a server that speaks Streamable HTTP.
#[derive(PartialEq, Eq)]
#[non_exhaustive]
pub struct RemoteRoute {
    /// As it is written, with any `${VARIABLE}`. It may hold a secret.
    pub url: String,
    /// The names of the headers that the agent sends.
    pub headers: Vec<String>,
}

impl Route {
    fn of(entry: &Entry) -> Self {
        match (&entry.launch, Remote::parse(&entry.table)) {
            (Some(launch), _) => match Wrapped::parse(launch) {
                Some(it) => Self::Proxied(launch.command.text.clone(), it.policy()),
                None => Self::Direct,
            },
            (None, Some(remote)) => Self::Remote(RemoteRoute {
                url: remote.url().to_owned(),
                headers: remote.header_names().map(Into::into).collect(),
            }),
            (None, None) => Self::Other,
        }
    }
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
            title: entry.title(),
            enabled: entry.enabled,
            route: Route::of(&entry),
        };
        Ok(Vec::from_iter(
            self.entries(file, file.text())?.into_iter().map(server),
        ))
    }

    /// The edit that brings the wrapped servers up to date. With `all`, it wraps the other local
    /// ones too. It wraps a remote one if `remote` holds for its title.
    ///
    /// # Errors
    /// If the file is not in this format.
    pub fn wrap(
        self,
        file: &SettingsFile,
        proxy: &ProxyCommand,
        all: bool,
        remote: &dyn Fn(&str) -> bool,
    ) -> Result<SettingsEdit, SettingsError> {
        let quote = |word: &str| match self {
            Self::Json => serde_json::Value::from(word).to_string(),
            Self::Toml => ::toml::Value::from(word).to_string(),
        };
        self.edit(file, |entry| {
            let Some(launch) = &entry.launch else {
                let chosen = Remote::parse(&entry.table).filter(|_| remote(&entry.title()));
                return chosen.map_or_else(Vec::new, |it| {
                    it.wrap(&entry.name, proxy, file.text(), &quote)
                });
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
            match wrapped.filter(Wrapped::is_marked) {
                Some(it) if it.is_remote => remote::undo(entry, file.text()).unwrap_or_default(),
                Some(it) => it.undo(file.text()),
                None => Vec::new(),
            }
        })
    }

    /// `text` with the URL, the headers and the variables of each server hidden, to be shown.
    /// A text in another format stays as it is.
    pub fn without_secrets(self, text: &str) -> String {
        let entries = self.parse(text).unwrap_or_default();
        let members = entries.iter().flat_map(|it| remote::secrets(&it.table));
        let hide = |member: &table::Member| Some((member.text()?.span.clone(), "\"…\"".into()));
        entry::spliced(text, members.filter_map(hide).collect())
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
            let own = |entry: &Entry| {
                let words = entry.launch.as_ref().map(proxy_command::server_words);
                (
                    words.unwrap_or_default(),
                    remote::url_of(&entry.table).map(str::to_owned),
                )
            };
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
        self.parse(text).map_err(|cause| file.unusable(cause))
    }

    fn parse(self, text: &str) -> Result<Vec<Entry>, hookcell::BoxError> {
        match self {
            Self::Json => json::entries(text),
            Self::Toml => toml::entries(text),
        }
    }
}
