//! Which policy to load, and what the embedding program adds to it.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::{Mode, OnError, Point};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::callbacks::{Callback, Foreign};
use crate::error::LoadError;
use crate::policy::{Config, InterceptorConfig, StateUrl};
use crate::tools::ToolNames;

/// Why a call was refused. A step that fails is no error, but a deny.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The policy cannot be used.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The caller passed something that makes no sense.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(super) fn invalid(error: impl ToString) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Reads options. An error names the key, and no place in JSON text that the user never wrote.
pub(super) fn decode<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    let value: serde_json::Value = serde_json::from_str(json).map_err(Error::invalid)?;
    serde_path_to_error::deserialize(value).map_err(Error::invalid)
}

/// Where a policy comes from.
#[derive(Clone, Debug)]
pub enum PolicySource {
    /// The built-in one.
    Default,
    /// A `hookcell.toml`, or a host declaration.
    File(PathBuf),
    /// A directory of components.
    Directory(PathBuf),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LoadOptions {
    pub watch: Option<bool>,
    pub guest_logs: Option<bool>,
    state: Option<String>,
    interceptors: Option<Vec<NativeOptions>>,
}

/// The keys of an `[[interceptor]]` table that apply to native code, and its place in the order.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NativeOptions {
    name: String,
    at: Option<Vec<Point>>,
    tools: Option<Vec<String>>,
    timeout_ms: Option<NonZeroU32>,
    on_error: Option<OnError>,
    mode: Option<Mode>,
    before: Option<String>,
}

/// Gives the configuration, at the first load and at each reload.
pub(super) struct ConfigReader {
    source: PolicySource,
    state: Option<StateUrl>,
    /// Each with the name of the interceptor that it runs before.
    natives: Vec<(InterceptorConfig, Option<String>)>,
}

impl ConfigReader {
    /// Paths become absolute, since a reload must find the same files wherever the program is then.
    pub fn new(
        mut source: PolicySource,
        options: LoadOptions,
        interceptors: Vec<Arc<dyn Callback>>,
    ) -> Result<Self, Error> {
        if let PolicySource::File(path) | PolicySource::Directory(path) = &mut source {
            *path = std::path::absolute(&path).map_err(Error::invalid)?;
        }
        let state = options.state.as_deref().map(state_url).transpose()?;
        let natives = options.interceptors.unwrap_or_default();
        if natives.len() != interceptors.len() {
            return Err(Error::invalid("interceptors: each needs one function"));
        }
        let natives = (natives.into_iter().zip(interceptors))
            .map(|(options, code)| Ok((options.config(code)?, options.before)))
            .collect::<Result<_, Error>>()?;
        Ok(Self {
            source,
            state,
            natives,
        })
    }

    pub fn read(&self) -> Result<Config, LoadError> {
        let mut config = match &self.source {
            PolicySource::Default => Config::default_policy(),
            PolicySource::File(file) => Config::from_file(file)?,
            PolicySource::Directory(directory) => Config::from_dir(directory),
        };
        if let Some(url) = &self.state {
            config.state.url = url.clone();
        }
        for (native, before) in &self.natives {
            let listed = &config.interceptors;
            let position = match before {
                None => listed.len(),
                // The caller's code belongs to the lowest layer, which runs after the others.
                Some(name) => (listed
                    .iter()
                    .position(|one| one.name == *name && !one.is_inherited()))
                .ok_or_else(|| {
                    native.error(format!(
                        "before: the policy lists no interceptor called {name}{}",
                        if listed.iter().any(|one| one.name == *name) {
                            " in its own file, and nothing can run before a higher layer"
                        } else {
                            ""
                        }
                    ))
                })?,
            };
            config.interceptors.insert(position, native.clone());
        }
        Ok(config)
    }
}

fn state_url(text: &str) -> Result<StateUrl, Error> {
    let invalid = |error| Error::Invalid(format!("state: {error}"));
    let mut url = StateUrl::parse(text, Path::new("")).map_err(invalid)?;
    if let StateUrl::Sqlite(file) = &mut url {
        *file = std::path::absolute(&file).map_err(|error| invalid(error.into()))?;
    }
    Ok(url)
}

impl NativeOptions {
    fn config(&self, code: Arc<dyn Callback>) -> Result<InterceptorConfig, Error> {
        let invalid =
            |why: String| Error::Invalid(format!("the interceptor {:?}: {why}", self.name));
        let mut config = InterceptorConfig::native(&self.name, Foreign(code));
        config.mode = self.mode.unwrap_or_default();
        config.on_error = self.on_error.unwrap_or_default();
        if let Some(milliseconds) = self.timeout_ms {
            config.timeout = Duration::from_millis(milliseconds.get().into());
        }
        if let Some(points) = &self.at {
            if points.is_empty() {
                return Err(invalid("at: it would never run: list a point".to_owned()));
            }
            config.at = points.iter().copied().collect();
        }
        if let Some(names) = &self.tools {
            let names =
                ToolNames::new(names).map_err(|error| invalid(format!("tools: {error}")))?;
            if !(config.at.contains(Point::PreToolCall) || config.at.contains(Point::PostToolCall))
            {
                return Err(invalid(
                    "tools: it would never run: `at` has no tool point".to_owned(),
                ));
            }
            config.tools = Some(names);
        }
        Ok(config)
    }
}
