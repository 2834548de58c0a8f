//! A configuration with every interceptor that it leads to.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use hookcell_core::{Json, Mode};

use super::config::Config;
use super::dependencies::{self, Dependency, Usage};
use super::digest;
use super::directory::PluginDirectory;
use super::interceptor::{InterceptorConfig, Source};
use super::layer::Layer;
use super::layers;
use crate::error::LoadError;
use crate::files;
use crate::oci::Trust;
use crate::tools::Tool;

/// The policy that a host runs. No component has been read yet.
pub(crate) struct Policy {
    pub config: Arc<Config>,
    /// In running order. In each layer, those of its plugin directory come before the listed ones.
    pub interceptors: Vec<InterceptorConfig>,
    /// For each interceptor, the plugin directory that it came from. It may name nothing outside it.
    confinements: Vec<Option<Arc<PluginDirectory>>>,
    /// For each layer.
    trust: Vec<Trust>,
}

impl Config {
    /// The files and directories that decide what this policy does, over all its layers: the
    /// documents, components, keys, lock files, granted directories and approval programs. Some may
    /// not exist. Its state and its log are not among them.
    ///
    /// # Errors
    /// If a plugin directory cannot be read.
    pub fn files(&self) -> Result<Vec<PathBuf>, LoadError> {
        let mut interceptors = self.interceptors.clone();
        for path in self.layers().into_iter().filter_map(|layer| layer.plugins) {
            interceptors.extend(PluginDirectory::open(&path)?.interceptors()?);
        }
        let all = dependencies::of(self, &interceptors).into_iter();
        Ok(all
            .filter(|one| one.usage != Usage::Written)
            .map(|one| one.path)
            .collect())
    }
}

impl Policy {
    pub fn resolve(mut config: Config) -> Result<Self, LoadError> {
        if config
            .declared
            .as_ref()
            .is_some_and(|one| one.seal != digest::seal(&config))
        {
            return Err(config.broken_seal());
        }
        let layers = config.layers();
        let (mut interceptors, mut confinements) = (Vec::new(), Vec::new());
        for (index, layer) in layers.iter().enumerate() {
            let start = interceptors.len();
            if let Some(path) = &layer.plugins {
                let directory = Arc::new(PluginDirectory::open(path)?);
                config.warnings.extend(directory.warnings());
                interceptors.extend(directory.interceptors()?);
                confinements.resize(interceptors.len(), Some(directory));
            }
            interceptors.extend(take_listed(&mut config, index));
            confinements.resize(interceptors.len(), None);
            let is_higher = index < config.higher.len();
            for one in &mut interceptors[start..] {
                one.layer = is_higher.then_some(index);
                if layer.watches {
                    one.mode = Mode::EvaluateOnly;
                }
            }
            // What a file looks like once it has been emptied by mistake.
            if is_higher && interceptors.is_empty() && layer.mode == Mode::Enforce {
                return Err(layer.place("interceptor").error(
                    "it has none, so it denies everything, and no lower layer can change that: restore its guards, or add one with source = \"builtin:allow\"",
                ));
            }
        }
        layers::assign_names(&config, &mut interceptors)?;
        layers::apply_exemptions(&config, &layers, &mut interceptors)?;
        Ok(Self {
            trust: read_trust(&layers)?,
            config: Arc::new(config),
            interceptors,
            confinements,
        })
    }

    /// The keys that must have signed the interceptor at `index`, if it is from a registry.
    pub fn trust(&self, index: usize) -> &Trust {
        &self.trust[self.config.layer_of(&self.interceptors[index])]
    }

    /// Every file and directory that the policy depends on.
    pub fn files(&self) -> Vec<Dependency> {
        dependencies::of(&self.config, &self.interceptors)
    }

    /// `components` has the SHA-256 of each interceptor's code, and `None` for native code.
    pub fn digest<'a>(&'a self, components: impl Iterator<Item = Option<&'a str>>) -> String {
        digest::digest(
            &self.config,
            &self.trust,
            self.interceptors.iter().zip(components),
        )
    }

    /// Opens a file that the interceptor at `index` names.
    pub fn open_file(&self, index: usize, path: &Path) -> io::Result<File> {
        match self.confinement(index) {
            Some(directory) => directory.open_file(path),
            None => files::open(path),
        }
    }

    /// Opens a directory that the interceptor at `index` names.
    pub fn open_dir(&self, index: usize, path: &Path) -> io::Result<Dir> {
        match self.confinement(index) {
            Some(directory) => directory.open_dir(path),
            None => Dir::open_ambient_dir(path, ambient_authority()),
        }
    }

    fn confinement(&self, index: usize) -> Option<&PluginDirectory> {
        self.confinements[index].as_deref()
    }
}

/// The listed interceptors of one layer. Their `shell_tools` become rows of that layer.
fn take_listed(config: &mut Config, layer: usize) -> Vec<InterceptorConfig> {
    let own = (config.interceptors.iter()).filter(|one| config.layer_of(one) == layer);
    let mut listed = Vec::from_iter(own.cloned());
    let tools = match config.higher.get_mut(layer) {
        Some(higher) => &mut higher.tools,
        None => &mut config.tools,
    };
    tools.extend(
        listed
            .iter_mut()
            .flat_map(take_shell_tools)
            .map(Tool::shell),
    );
    listed
}

/// Each layer's keys. A layer may trust fewer than the one above it, and no others.
fn read_trust(layers: &[Layer]) -> Result<Vec<Trust>, LoadError> {
    let mut all: Vec<Trust> = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let place = layer.place("trust.keys");
        let trust = Trust::read(layer.trusted_keys.as_deref()).map_err(|why| place.error(why))?;
        if let Some(above) = all.last().and_then(Trust::keys) {
            let mut own = trust.keys().into_iter().flatten();
            let new = own.find(|key| above.iter().all(|it| it.fingerprint != key.fingerprint));
            if let Some(key) = new {
                return Err(place.error(format!(
                    "{} does not trust {}: remove the key here, or add it there",
                    layers[index - 1].name(),
                    key.path.display()
                )));
            }
        }
        all.push(trust);
    }
    Ok(all)
}

/// A built-in guard's `shell_tools` setting is a short way to write `[[tool]]` rows, which then
/// hold for every guard of its layer.
fn take_shell_tools(config: &mut InterceptorConfig) -> Vec<String> {
    const KEY: &str = "shell_tools";
    let given = config
        .settings
        .get(KEY)
        .and_then(|names| names.decode().ok());
    let (Source::Builtin(_), Some(names)) = (&config.source, given) else {
        return Vec::new();
    };
    let rest = config
        .settings
        .view()
        .members()
        .filter(|(key, _)| *key != KEY);
    config.settings = Json::of(&BTreeMap::from_iter(rest)).expect("members of a JSON object");
    names
}
