//! A configuration with every interceptor that it leads to.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use hookcell_core::Json;

use super::config::Config;
use super::dependencies::{self, Dependency};
use super::digest;
use super::directory::PluginDirectory;
use super::interceptor::{InterceptorConfig, Source};
use crate::error::LoadError;
use crate::files;
use crate::oci::Trust;
use crate::text::printable;
use crate::tools::Tool;

/// The policy that a host runs. No component has been read yet.
pub(crate) struct Policy {
    pub config: Arc<Config>,
    /// In running order: those of the plugin directory, then the listed ones.
    pub interceptors: Vec<InterceptorConfig>,
    pub trust: Trust,
    directory: Option<PluginDirectory>,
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
        let directory = config
            .plugins
            .as_deref()
            .map(PluginDirectory::open)
            .transpose()?;
        let mut interceptors = Vec::new();
        if let Some(directory) = &directory {
            config.warnings.extend(directory.warnings());
            interceptors = directory.interceptors()?;
        }
        for mut listed in config.interceptors.iter().cloned() {
            config
                .tools
                .extend(take_shell_tools(&mut listed).into_iter().map(Tool::shell));
            interceptors.push(listed);
        }
        check_names(&interceptors)?;
        let trust = Trust::read(config.trusted_keys.as_deref())
            .map_err(|error| config.error("trust.keys", error))?;
        Ok(Self {
            trust,
            config: Arc::new(config),
            interceptors,
            directory,
        })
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

    /// An interceptor from the plugin directory may name nothing outside it.
    fn confinement(&self, index: usize) -> Option<&PluginDirectory> {
        let unlisted = self.interceptors.len() - self.config.interceptors.len();
        self.directory.as_ref().filter(|_| index < unlisted)
    }
}

/// A built-in guard's `shell_tools` setting is a short way to write `[[tool]]` rows, which then
/// hold for every guard.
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

fn check_names(interceptors: &[InterceptorConfig]) -> Result<(), LoadError> {
    for (index, config) in interceptors.iter().enumerate() {
        let name = &config.name;
        if !(1..=128).contains(&name.len()) || printable(name) != *name {
            return Err(config
                .error("a name has 1 to 128 bytes and no control characters: set another `name`"));
        }
        if interceptors[..index]
            .iter()
            .any(|earlier| earlier.name == *name)
        {
            return Err(config.error(format!(
                "an earlier interceptor is also called {name}: set another `name`"
            )));
        }
    }
    Ok(())
}
