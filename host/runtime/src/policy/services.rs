//! The `[state]` and `[audit]` tables.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookcell_core::BoxError;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::toml_source::{Positive, TomlSource};
use crate::error::{LoadError, Place};
use crate::files::MIB;
use crate::paths::resolve_path;

/// Where a host keeps what outlasts a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StateConfig {
    /// The back end.
    pub url: StateUrl,
    /// The certificate authorities to trust for a server with TLS, in PEM, in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// How long a session's values are kept after its last use, in case the session never ends.
    pub session_ttl: Duration,
    /// Keeps a session's values past `agent_shutdown`, for agents that resume sessions.
    pub keep_after_shutdown: bool,
}

impl Default for StateConfig {
    fn default() -> Self {
        // A week outlasts a session that is put aside over a weekend.
        Self {
            url: StateUrl::Memory,
            ca_file: None,
            session_ttl: Duration::from_hours(7 * 24),
            keep_after_shutdown: false,
        }
    }
}

/// A state back end.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum StateUrl {
    /// This host's memory.
    Memory,
    /// A SQLite file, which processes on one machine can share.
    Sqlite(PathBuf),
    /// A Valkey or Redis server, which machines can share. A password in the URL is never shown.
    Redis(String),
}

impl StateUrl {
    /// Reads the value of `state.url`. A relative file counts from `directory`.
    pub(crate) fn parse(url: &str, directory: &Path) -> Result<Self, BoxError> {
        match url.split_once(':') {
            Some(("memory", "")) => Ok(Self::Memory),
            Some(("sqlite", path)) if !path.is_empty() && path != ":memory:" => {
                let path = Path::new(path.strip_prefix("//").unwrap_or(path));
                Ok(Self::Sqlite(resolve_path(path, directory)?))
            }
            Some((scheme, _)) if redis_uses_tls(scheme).is_some() => Ok(Self::Redis(url.to_owned())),
            _ => Err("use \"memory:\", \"sqlite:<file>\" or \"redis://<host>\". Redis also has the schemes rediss, redis+sentinel and redis+cluster".into()),
        }
    }
}

impl fmt::Display for StateUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory => f.write_str("memory:"),
            Self::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Self::Redis(url) => {
                let (scheme, rest) = url.split_once("://").unwrap_or(("redis", url));
                let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
                // That `@` may then be inside a password in the query, whose end would be shown.
                let place = if login.contains('?') { "…" } else { place };
                write!(
                    f,
                    "{scheme}://{}",
                    place.split('?').next().unwrap_or_default()
                )
            }
        }
    }
}

impl fmt::Debug for StateUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StateTable {
    /// `memory:` (the default), `sqlite:<file>` or `redis://<host>`.
    #[schemars(with = "Option<String>")]
    url: Option<Spanned<String>>,
    /// The certificate authorities to trust for a server with TLS, in place of the system's.
    #[schemars(with = "Option<PathBuf>")]
    ca_file: Option<Spanned<PathBuf>>,
    /// How long a session's values are kept after its last use. The default is 168.
    session_ttl_hours: Option<Positive>,
}

impl StateTable {
    pub fn resolve(self, source: &TomlSource<'_>) -> Result<StateConfig, LoadError> {
        let mut config = StateConfig::default();
        if let Some(hours) = self.session_ttl_hours {
            config.session_ttl = Duration::from_hours(hours.0.into());
        }
        if let Some(url) = &self.url {
            config.url = StateUrl::parse(url.get_ref(), source.directory())
                .map_err(|error| source.at(url, "state.url").error(error))?;
        }
        if let Some(file) = &self.ca_file {
            let scheme = self
                .url
                .as_ref()
                .and_then(|url| url.get_ref().split(':').next());
            if scheme.and_then(redis_uses_tls) != Some(true) {
                let why = "this needs a state.url with TLS, such as \"rediss://<host>\"";
                return Err(source.at(file, "state.ca_file").error(why));
            }
            config.ca_file = Some(source.path_at(file, "state.ca_file")?);
        }
        Ok(config)
    }
}

/// `None` if this is no scheme of Redis.
fn redis_uses_tls(scheme: &str) -> Option<bool> {
    match scheme.split_once('+').unwrap_or((scheme, "")) {
        ("redis" | "valkey", "" | "unix" | "sentinel" | "cluster") => Some(false),
        ("rediss" | "valkeys", "" | "sentinel" | "cluster") => Some(true),
        _ => None,
    }
}

/// Where records are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AuditConfig {
    /// The log. Full ones are renamed to `<path>.1`, `<path>.2` and so on. It can also be a
    /// stream, such as `/dev/stdout`, to which neither rotation nor `fsync` applies.
    pub path: PathBuf,
    /// Releases a verdict only once its line is on the disk, not just with the operating system.
    pub fsync: bool,
    /// The size at which the log is rotated.
    pub max_bytes: u64,
    /// No policy named it. So its oldest files are deleted, and its failure denies nothing.
    pub(crate) is_default: bool,
}

impl AuditConfig {
    /// A log at `path`, with the defaults.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        // About 100,000 lines: a file that everyday tools still handle.
        Self {
            path: path.into(),
            fsync: false,
            max_bytes: 100 * MIB as u64,
            is_default: false,
        }
    }

    /// The default log, if the user has a home.
    pub(crate) fn default_log() -> Option<Self> {
        Some(Self {
            max_bytes: 8 * MIB as u64,
            is_default: true,
            ..Self::new(crate::directories::audit_log()?)
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AuditTable {
    /// `false` keeps no log at all, not even the default one of hooks and proxies.
    enabled: Option<bool>,
    /// The log: a file, or a stream such as `/dev/stderr`.
    #[schemars(with = "Option<PathBuf>")]
    path: Option<Spanned<PathBuf>>,
    /// Releases a verdict only once its line is on the disk.
    #[serde(default)]
    fsync: bool,
    /// The size at which the log is rotated. The default is 100 for a log that `path` names.
    max_mb: Option<Positive>,
}

impl AuditTable {
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    /// The log that the table names, unless it is switched off.
    pub fn resolve(self, source: &TomlSource<'_>) -> Result<Option<AuditConfig>, LoadError> {
        let path = match &self.path {
            _ if !self.is_enabled() => return Ok(None),
            Some(path) => source.path_at(path, "audit.path")?,
            None if self.enabled.is_some() && !self.fsync && self.max_mb.is_none() => {
                return Ok(None);
            }
            None => {
                let place = Place {
                    file: Some(source.path.to_owned()),
                    ..Place::default()
                };
                let why = "missing field `path`: name the log, or set enabled = false to keep none";
                return Err(place.key("audit").error(why));
            }
        };
        let config = AuditConfig::new(path);
        let max_bytes = self
            .max_mb
            .map_or(config.max_bytes, |size| u64::from(size.0) * MIB as u64);
        Ok(Some(AuditConfig {
            fsync: self.fsync,
            max_bytes,
            ..config
        }))
    }
}
