//! An `[[interceptor]]` table, or the file beside a component in the plugin directory.

use std::num::NonZeroU32;
use std::time::Duration;

use hookcell_core::{Json, Mode, OnError, Point};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::http::HttpGrant;
use super::interceptor::{Grants, InterceptorConfig, Isolation, Source};
use super::toml_source::{Positive, TomlSource};
use crate::error::{LoadError, Place};
use crate::files::MIB;
use crate::oci::{PluginStore, Reference};
use crate::pack;
use crate::tools::ToolNames;

/// All that a 32-bit component can address.
const MAX_MEMORY_MB: u32 = 4096;
const MAX_STATE_MB: u32 = 65_536;
const MAX_STORES: u32 = 4096;
/// Each request in flight holds a connection and a few of its store's 1,024 handles.
const MAX_HTTP_REQUESTS: u32 = 256;
const MAX_HTTP_MB: u32 = 256;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["source"]))]
pub(super) struct InterceptorTable {
    /// Its name in records, and the owner of its state. By default it comes from `source`.
    name: Option<String>,
    /// A component's path, `builtin:<name>`, or `oci://HOST/NAME:TAG`.
    #[schemars(with = "Option<String>", extend("examples" = pack::sources()))]
    source: Option<Spanned<String>>,
    /// Handed to the component, which checks them at load.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    settings: Option<Spanned<toml::Table>>,
    /// Adds `settings.host`, which says where the policy's own files are.
    host_settings: Option<bool>,
    /// With `evaluate_only` it only watches: what it would have done is recorded, and changes
    /// nothing.
    pub mode: Option<Mode>,
    /// The points at which it is bound. By default all of them.
    #[schemars(with = "Option<Vec<Point>>", length(min = 1))]
    at: Option<Spanned<Vec<Point>>>,
    /// Calls it only for these tools' calls and results. Every other step passes it by.
    #[schemars(with = "Option<Vec<String>>", length(min = 1))]
    tools: Option<Spanned<Vec<String>>>,
    /// The deadline of one call. The default is 5000.
    timeout_ms: Option<Positive>,
    /// The most memory in one store. The default is 256.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_MEMORY_MB))]
    memory_mb: Option<Spanned<u32>>,
    /// The most stores at once, busy or idle. The default is 32.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_STORES))]
    max_stores: Option<Spanned<u32>>,
    /// The most state in each session, and in the global scope. The default is 16.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_STATE_MB))]
    state_mb: Option<Spanned<u32>>,
    /// The most requests in one call, under `grant.http`. The default is 16.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_HTTP_REQUESTS))]
    http_requests: Option<Spanned<u32>>,
    /// The most that one call's requests may send, and the most that they may receive. The default
    /// is 8.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_HTTP_MB))]
    http_mb: Option<Spanned<u32>>,
    /// How long a store lives.
    #[serde(default)]
    isolation: Isolation,
    /// What its failure counts as.
    #[serde(default)]
    on_error: OnError,
    /// The digest that the component must have, as `hookcell inspect` shows it.
    sha256: Option<String>,
    /// What it may do besides reading the context.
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
            None if Reference::is_meant(source.get_ref()) => {
                let reference = (source.get_ref().parse::<Reference>())
                    .map_err(|error| file.at(source, format!("{prefix}source")).error(error))?;
                let (name, store) = (reference.name().to_owned(), PluginStore::beside(file.path));
                InterceptorConfig::new(name, Source::Oci { reference, store })
            }
            None => {
                let (written, place) =
                    (source.get_ref(), file.at(source, format!("{prefix}source")));
                let path = file.resolve(written, place.clone())?;
                if pack::find(written).is_ok() && !path.exists() {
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
        if let Some(directory) = &config.grant.files {
            let place = config.place.clone().key(format!("{prefix}grant.files"));
            config.grant.files = Some(file.resolve(directory, place)?);
        }
        for path in config.grant.http.iter_mut().flat_map(HttpGrant::files_mut) {
            let place = config.place.clone().key(format!("{prefix}grant.http"));
            *path = file.resolve(&*path, place)?;
        }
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
        // This file may have come with the component, and its author must not choose where payload goes.
        if !self.grant.http.is_empty() {
            return Err(Place::file(file.path).key("grant.http").error(
                "only hookcell.toml can grant the network: move the component out of the plugin directory, and list it there as an [[interceptor]]",
            ));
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
        config.mode = self.mode.unwrap_or_default();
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
        if let Some(tools) = self.tools {
            let place = file.at(&tools, key("tools"));
            let names = ToolNames::new(tools.into_inner());
            config.tools = Some(names.map_err(|error| place.error(error))?);
        }
        if let Some(ms) = self.timeout_ms {
            config.timeout = Duration::from_millis(ms.0.into());
        }
        if let Some(size) = &self.memory_mb {
            config.memory_bytes = mebibytes(file, size, &key("memory_mb"), MAX_MEMORY_MB)?;
        }
        if let Some(size) = &self.state_mb {
            config.state_bytes = mebibytes(file, size, &key("state_mb"), MAX_STATE_MB)?;
        }
        if let Some(count) = &self.http_requests {
            config.http_requests =
                bounded(file, count, &key("http_requests"), MAX_HTTP_REQUESTS)?.get();
        }
        if let Some(size) = &self.http_mb {
            config.http_bytes = mebibytes(file, size, &key("http_mb"), MAX_HTTP_MB)?;
        }
        if let Some(count) = &self.max_stores {
            config.max_stores = bounded(file, count, &key("max_stores"), MAX_STORES)?;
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
