//! Tells an interceptor where Hookcell's own files are, so that it can keep an agent away from them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hookcell_core::{Json, JsonKind};
use serde::Serialize;

use super::options::Options;
use crate::audit::{Destination, head_path};
use crate::directories;
use crate::error::LoadError;
use crate::policy::{InterceptorConfig, Policy, Usage};

/// The `host` member of the settings.
#[derive(Serialize)]
pub(super) struct HostSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    home: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cwd: Option<String>,
    paths: BTreeSet<String>,
    /// Files with siblings, such as `state.db-wal` and `audit.jsonl.1`.
    prefixes: BTreeSet<String>,
}

impl HostSettings {
    pub fn of(policy: &Policy, options: &Options) -> Self {
        let of_the_process = [
            options.cache_dir.clone(),
            // Also while they do not exist: a file put there would replace the default policy.
            directories::config(),
            directories::state(),
            std::env::current_exe().ok(),
        ];
        let mut paths = options.protect.clone();
        paths.extend(of_the_process.into_iter().flatten());
        let mut prefixes = Vec::new();
        for file in policy.files() {
            match file.usage {
                Usage::Written => prefixes.push(file.path),
                Usage::Read | Usage::Opened | Usage::Run => paths.push(file.path),
            }
        }
        if let Some(log) = &policy.config.audit {
            match Destination::of(&log.path) {
                Destination::File(file) => prefixes.push(head_path(&file)),
                // An agent's `/dev/stdout` is its own, and not the host's.
                Destination::Stdout | Destination::Stderr => {
                    prefixes.retain(|path| !path.starts_with("/dev") || *path != log.path);
                }
                Destination::Pipe(_) | Destination::Device(_) => {}
            }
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
fn spellings(paths: Vec<PathBuf>) -> BTreeSet<String> {
    let both = |path: PathBuf| [std::path::absolute(&path), path.canonicalize()];
    paths
        .into_iter()
        .flat_map(both)
        .flatten()
        .map(text)
        .collect()
}
