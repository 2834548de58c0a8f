//! The ways to get a [`Config`].

use std::path::{Path, PathBuf};

use super::config::Config;
use super::declaration::{self, Registry};
use super::toml_source::TomlSource;
use super::{document, layers};
use crate::error::{LoadError, Place};
use crate::files;

impl Config {
    /// The default policy, as a `hookcell.toml` with comments.
    pub const DEFAULT_POLICY: &str = include_str!("default.toml");

    /// The policy that applies where nothing is configured.
    pub fn default_policy() -> Self {
        let config = Self::from_toml(Self::DEFAULT_POLICY, "default policy");
        Self {
            file: None,
            ..config.expect("the default policy is tested")
        }
    }

    /// The components in a directory, under default settings.
    pub fn from_dir(directory: impl Into<PathBuf>) -> Self {
        Self {
            plugins: Some(directory.into()),
            ..Self::default()
        }
    }

    /// Reads a `hookcell.toml`, or a host declaration if the name ends in `.json`.
    ///
    /// # Errors
    /// If the file cannot be read, or has an unknown key or a bad value.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        if path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("json"))
        {
            return Self::from_declaration_file(path, &Registry::default());
        }
        let text = files::read_text(std::fs::File::open(path))
            .map_err(|error| Place::file(path).error(error))?;
        Self::from_toml(&text, path)
    }

    /// Reads the text of a `hookcell.toml`. Paths in it are relative to `path`, which messages name.
    ///
    /// # Errors
    /// If it has an unknown key or a bad value, or would loosen the policy that it `extends`.
    pub fn from_toml(text: &str, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        layers::follow(document::read(&TomlSource::new(text, path.as_ref()))?)
    }

    /// Reads a host declaration of Agent Hooks (§7.7), whose names `registry` explains.
    ///
    /// The result is sealed: a host refuses it if anything that the document governs has been
    /// changed. `state`, `audit`, `tools` and `max_context_bytes` stay free.
    ///
    /// # Errors
    /// If the document is refused. [`LoadError::refusal`] has the class and the findings.
    pub fn from_declaration_file(
        path: impl AsRef<Path>,
        registry: &Registry,
    ) -> Result<Self, LoadError> {
        declaration::read_file(path.as_ref(), registry)
    }

    /// As [`Self::from_declaration_file`], from its text. Paths in it are relative to `path`.
    ///
    /// # Errors
    /// If the document is refused.
    pub fn from_declaration(
        text: &str,
        path: impl AsRef<Path>,
        registry: &Registry,
    ) -> Result<Self, LoadError> {
        declaration::read(text, path.as_ref(), registry)
    }
}
