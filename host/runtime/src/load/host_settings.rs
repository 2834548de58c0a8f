//! Tells an interceptor where Hookcell's own files are, so that it can keep an agent away from them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{
    Config, InterceptorConfig, Json, JsonKind, LoadError, ResolverConfig, Source, StateUrl,
    directories,
};

/// The files that make an agent call Hookcell, where a variable has moved them from their usual place.
const MOVED_HOOK_SETTINGS: [(&str, &str); 3] = [
    ("CLAUDE_CONFIG_DIR", "settings.json"),
    ("CODEX_HOME", "hooks.json"),
    ("CODEX_HOME", "config.toml"),
];

/// The `host` member of the settings.
#[derive(Serialize)]
pub(crate) struct HostSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    home: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cwd: Option<String>,
    paths: BTreeSet<String>,
    /// Files with siblings, such as `state.db-wal` and `audit.jsonl.1`.
    prefixes: BTreeSet<String>,
}

impl HostSettings {
    pub fn of(config: &Config, cache: Option<&Path>) -> Self {
        let mut paths = vec![
            config.file.clone(),
            config.plugins.clone(),
            config.identity_key_file.clone(),
            cache.map(Path::to_owned),
            // Also while they do not exist: a file put there would replace the default policy.
            directories::config(),
            directories::state(),
            std::env::current_exe().ok(),
        ];
        for (variable, file) in MOVED_HOOK_SETTINGS {
            let directory = std::env::var_os(variable).filter(|value| !value.is_empty());
            paths.push(directory.map(|directory| Path::new(&directory).join(file)));
        }
        for listed in &config.interceptors {
            paths.push(listed.grant.files.clone());
            if let Source::File(path) = &listed.source {
                paths.push(Some(path.clone()));
            }
        }
        if let Some(ResolverConfig::Command { program, .. }) = &config.approval.resolver {
            paths.push(Some(program.clone()).filter(|path| path.is_absolute()));
        }
        let mut prefixes = vec![config.audit.as_ref().map(|log| log.path.clone())];
        if let StateUrl::Sqlite(path) = &config.state.url {
            prefixes.push(Some(path.clone()));
        }
        Self {
            home: std::env::home_dir().map(text),
            cwd: std::env::current_dir().ok().map(text),
            paths: spellings(paths),
            prefixes: spellings(prefixes),
        }
    }

    /// The interceptor's settings with this as their `host`, unless the operator gave one.
    pub fn added_to(&self, config: &InterceptorConfig) -> Result<Json, LoadError> {
        let settings = config.settings.view();
        if settings.kind() != JsonKind::Object || settings.get("host").is_some() {
            return Ok(config.settings.clone());
        }
        let host = Json::of(self).map_err(|error| config.error(error))?;
        let members: std::collections::BTreeMap<_, _> =
            settings.members().chain([("host", host.view())]).collect();
        Json::of(&members).map_err(|error| config.error(error))
    }
}

fn text(path: PathBuf) -> String {
    path.to_string_lossy().into_owned()
}

/// Each path as it was given and with its links resolved, since a guest can resolve none.
fn spellings(paths: Vec<Option<PathBuf>>) -> BTreeSet<String> {
    let both = |path: PathBuf| [std::path::absolute(&path), path.canonicalize()];
    paths
        .into_iter()
        .flatten()
        .flat_map(both)
        .flatten()
        .map(text)
        .collect()
}
