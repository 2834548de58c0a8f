//! One interceptor's settings, limits and grants.

use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{MIB, TomlSource};
use crate::error::Place;
use crate::{Interceptor, Json, LoadError, OnError, Point, PointSet, pack};

/// Where an interceptor's code comes from.
#[derive(Clone)]
#[non_exhaustive]
pub enum Source {
    /// A component of the standard pack, by name.
    Builtin(String),
    /// A component file.
    File(PathBuf),
    /// A component in memory.
    Bytes(Arc<[u8]>),
    /// Trusted code in this process. Of the limits, only the deadline applies to it.
    Native(Arc<dyn Interceptor>),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(name) => write!(f, "builtin:{name}"),
            Self::File(path) => path.display().fmt(f),
            Self::Bytes(_) => f.write_str("a component in memory"),
            Self::Native(_) => f.write_str("native code"),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How long a store lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Isolation {
    /// It may serve many calls, all of one session.
    #[default]
    Session,
    /// It serves one call.
    Call,
}

/// What an interceptor may do besides reading the context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Grants {
    /// Keep values between calls.
    pub state: bool,
    /// Read the regular files in this directory.
    pub files: Option<PathBuf>,
    /// Rewrite the target. Without this it is a pure judge.
    pub transform: bool,
}

impl Default for Grants {
    fn default() -> Self {
        Self {
            state: false,
            files: None,
            transform: true,
        }
    }
}

/// One interceptor: an `[[interceptor]]` table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InterceptorConfig {
    /// Its name in records. Its state belongs to this name.
    pub name: String,
    /// Its code.
    pub source: Source,
    /// What `configure` is given.
    pub settings: Json,
    /// Adds `host` to the settings: where Hookcell's own files are. On for `builtin:path-guard`.
    pub host_settings: bool,
    /// The points at which it is bound.
    pub at: PointSet,
    /// The deadline of one call, waiting and instantiation included.
    pub timeout: Duration,
    /// The most linear memory in one store.
    pub memory_bytes: usize,
    /// The most stores at once, busy or idle. Further calls wait.
    pub max_stores: NonZeroU32,
    /// The most state that it may keep, over all sessions.
    pub state_bytes: usize,
    /// How long a store lives.
    pub isolation: Isolation,
    /// What its failure counts as.
    pub on_error: OnError,
    /// The digest that the component must have, in hex.
    pub sha256: Option<String>,
    /// What it may do.
    pub grant: Grants,
    pub(crate) place: Place,
}

impl InterceptorConfig {
    /// An interceptor at every point, with the default limits and no grants.
    pub fn new(name: impl Into<String>, source: Source) -> Self {
        Self {
            name: name.into(),
            host_settings: matches!(&source, Source::Builtin(builtin) if builtin == "path-guard"),
            source,
            settings: Json::empty_object(),
            at: PointSet::ALL,
            // The contract's recommendation (§7).
            timeout: Duration::from_secs(5),
            // An interpreter and a few decoded copies of the largest context.
            memory_bytes: 128 * MIB,
            // Keeps the sessions of a busy service warm, and one plugin's worst case at 4 GiB.
            max_stores: NonZeroU32::new(32).expect("not zero"),
            // About 100,000 counters.
            state_bytes: 16 * MIB,
            isolation: Isolation::default(),
            on_error: OnError::default(),
            sha256: None,
            grant: Grants::default(),
            place: Place::default(),
        }
    }

    /// An interceptor that is Rust code in this process.
    pub fn native(name: impl Into<String>, interceptor: impl Interceptor + 'static) -> Self {
        Self::new(name, Source::Native(Arc::new(interceptor)))
    }

    /// Whether it is a binding of a declaration, whose `config` no error may quote (§7.7.6).
    pub(crate) fn is_declared(&self) -> bool {
        self.place.binding.is_some()
    }

    /// An error that says which interceptor this is, and where it was configured.
    pub(crate) fn error(&self, message: impl fmt::Display) -> LoadError {
        match (&self.source, &self.place.file) {
            _ if self.is_declared() => self.place.error(format!("{}: {message}", self.name)),
            (Source::File(path), None) => Place::file(path).error(message),
            (source, _) => self
                .place
                .error(format!("{} ({source}): {message}", self.name)),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct InterceptorTable {
    name: Option<String>,
    source: Option<Spanned<String>>,
    settings: Option<Spanned<toml::Table>>,
    host_settings: Option<bool>,
    at: Option<Spanned<Vec<Point>>>,
    timeout_ms: Option<NonZeroU32>,
    memory_mb: Option<Spanned<u32>>,
    max_stores: Option<Spanned<u32>>,
    state_mb: Option<Spanned<u32>>,
    #[serde(default)]
    isolation: Isolation,
    #[serde(default)]
    on_error: OnError,
    sha256: Option<String>,
    #[serde(default)]
    grant: Grants,
}

impl InterceptorTable {
    /// As an entry of `hookcell.toml`.
    pub fn listed(
        self,
        file: &TomlSource<'_>,
        place: Place,
    ) -> Result<InterceptorConfig, LoadError> {
        let prefix = format!("{}.", place.key.as_deref().unwrap_or_default());
        let Some(source) = &self.source else {
            return Err(place.error(
                "`source` is missing: give the path of a component, or \"builtin:<name>\"",
            ));
        };
        let config = match source.get_ref().strip_prefix("builtin:") {
            Some(name) => {
                pack::find(name)
                    .map_err(|error| file.at(source, format!("{prefix}source")).error(error))?;
                InterceptorConfig::new(name, Source::Builtin(name.to_owned()))
            }
            None => {
                let (written, path) = (source.get_ref(), file.resolve(source.get_ref()));
                if pack::find(written).is_ok() && !path.exists() {
                    let place = file.at(source, format!("{prefix}source"));
                    return Err(place.error(format!(
                        "there is no such file: write \"builtin:{written}\""
                    )));
                }
                InterceptorConfig::new(
                    path.file_stem().unwrap_or_default().to_string_lossy(),
                    Source::File(path.clone()),
                )
            }
        };
        let mut config = self.fill(InterceptorConfig { place, ..config }, file, &prefix)?;
        config.grant.files = config.grant.files.map(|directory| file.resolve(directory));
        Ok(config)
    }

    /// As the file beside a component in the plugin directory. `grant.files` stays as written.
    pub fn beside(
        self,
        file: &TomlSource<'_>,
        component: InterceptorConfig,
    ) -> Result<InterceptorConfig, LoadError> {
        if let Some(source) = &self.source {
            return Err(file
                .at(source, "source")
                .error("this file configures the component of the same name: remove `source`"));
        }
        self.fill(
            InterceptorConfig {
                place: Place::file(file.path),
                ..component
            },
            file,
            "",
        )
    }

    fn fill(
        self,
        mut config: InterceptorConfig,
        file: &TomlSource<'_>,
        prefix: &str,
    ) -> Result<InterceptorConfig, LoadError> {
        let key = |name: &str| format!("{prefix}{name}");
        config.name = self.name.unwrap_or(config.name);
        config.host_settings = self.host_settings.unwrap_or(config.host_settings);
        (config.isolation, config.on_error) = (self.isolation, self.on_error);
        (config.sha256, config.grant) = (self.sha256, self.grant);
        if let Some(settings) = self.settings {
            let place = file.at(&settings, key("settings"));
            let json = to_json(settings.into_inner().into())
                .ok_or_else(|| place.error("JSON has no nan or inf"))?;
            config.settings = Json::of(&json).map_err(|error| place.error(error))?;
        }
        if let Some(at) = self.at {
            if at.get_ref().is_empty() {
                return Err(file
                    .at(&at, key("at"))
                    .error("name at least one point, or remove the interceptor"));
            }
            config.at = at.into_inner().into_iter().collect();
        }
        if let Some(ms) = self.timeout_ms {
            config.timeout = Duration::from_millis(ms.get().into());
        }
        if let Some(size) = &self.memory_mb {
            config.memory_bytes = mebibytes(file, size, &key("memory_mb"), 4096)?;
        }
        if let Some(size) = &self.state_mb {
            config.state_bytes = mebibytes(file, size, &key("state_mb"), 65_536)?;
        }
        if let Some(count) = &self.max_stores {
            config.max_stores = bounded(file, count, &key("max_stores"), 4096)?;
        }
        Ok(config)
    }
}

fn bounded(
    file: &TomlSource<'_>,
    value: &Spanned<u32>,
    key: &str,
    most: u32,
) -> Result<NonZeroU32, LoadError> {
    let fitting = NonZeroU32::new(*value.get_ref()).filter(|number| number.get() <= most);
    fitting.ok_or_else(|| {
        file.at(value, key)
            .error(format!("must be from 1 to {most}"))
    })
}

pub(super) fn mebibytes(
    file: &TomlSource<'_>,
    size: &Spanned<u32>,
    key: &str,
    most: u32,
) -> Result<usize, LoadError> {
    Ok(bounded(file, size, key, most)?.get() as usize * MIB)
}

/// Dates become strings. `None` for a number that JSON cannot hold.
fn to_json(value: toml::Value) -> Option<serde_json::Value> {
    Some(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => serde_json::Number::from_f64(number)?.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(to_json).collect::<Option<_>>()?,
        toml::Value::Table(table) => table
            .into_iter()
            .map(|(key, value)| Some((key, to_json(value)?)))
            .collect::<Option<_>>()?,
    })
}
