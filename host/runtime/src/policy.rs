//! What a host is to run. Every way of configuring one ends in a [`Config`].

mod composition;
mod declaration;
mod document;
mod interceptor;
mod services;
mod toml_source;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use declaration::{Binding, DECLARATION_VERSIONS, Finding, Refusal, RefusalClass, Registry};
use hookcell_core::Emitter;
pub(crate) use interceptor::InterceptorTable;
pub use interceptor::{Grants, InterceptorConfig, Isolation, Source};
pub use services::{ApprovalConfig, AuditConfig, ResolverConfig, StateConfig, StateUrl};
pub(crate) use toml_source::{MAX_FILE, TomlSource};

use crate::error::Place;
use crate::{Composition, Identity, LoadError, Mode, load::sources as plugins};

pub(crate) const MIB: usize = 1 << 20;

/// A policy and the host's settings. The default binds nothing, so it denies everything.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Whether verdicts are acted on.
    pub mode: Mode,
    /// The profile at each point.
    pub composition: Composition,
    /// Names contexts in records and approvals.
    pub identity: Identity,
    /// A longer context is denied unread.
    pub max_context_bytes: usize,
    /// A directory of components. They run by name, before `interceptors`.
    pub plugins: Option<PathBuf>,
    /// The listed interceptors, in order.
    pub interceptors: Vec<InterceptorConfig>,
    /// Shell and file tools that the built-in catalogue lacks.
    pub tools: Vec<crate::Tool>,
    /// Where counters and labels are kept.
    pub state: StateConfig,
    /// Who is asked about liftable denies.
    pub approval: ApprovalConfig,
    /// Where records are kept.
    pub audit: Option<AuditConfig>,
    /// Remarks on the configuration, such as a key that has no effect.
    pub warnings: Vec<String>,
    /// The file that this was read from.
    pub(crate) file: Option<PathBuf>,
    pub(crate) identity_key_file: Option<PathBuf>,
    /// The declaration that a `hookcell.toml` names.
    pub(crate) declaration_file: Option<PathBuf>,
    pub(crate) declared: Option<Arc<declaration::Declared>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            composition: Composition::default(),
            identity: Identity::default(),
            max_context_bytes: Emitter::DEFAULT_MAX_CONTEXT_BYTES,
            plugins: None,
            interceptors: Vec::new(),
            tools: Vec::new(),
            state: StateConfig::default(),
            approval: ApprovalConfig::default(),
            audit: None,
            warnings: Vec::new(),
            file: None,
            identity_key_file: None,
            declaration_file: None,
            declared: None,
        }
    }
}

impl Config {
    /// The default policy, as a `hookcell.toml` with comments.
    pub const DEFAULT_POLICY: &str = include_str!("policy/default.toml");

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
        let text = plugins::read_text(std::fs::File::open(path))
            .map_err(|error| Place::file(path).error(error))?;
        Self::from_toml(&text, path)
    }

    /// Reads the text of a `hookcell.toml`. Paths in it are relative to `path`, which messages name.
    ///
    /// # Errors
    /// If it has an unknown key or a bad value.
    pub fn from_toml(text: &str, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        document::read(&TomlSource::new(text, path.as_ref()))
    }

    /// Reads a host declaration of Agent Hooks (§7.7), whose names `registry` explains.
    ///
    /// The result is sealed: a host refuses it if anything that the document governs has been
    /// changed. `state`, `audit` and `max_context_bytes` stay free.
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

    /// The file that this was read from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// An error about a key of this configuration.
    pub(crate) fn error(&self, key: &str, message: impl std::fmt::Display) -> LoadError {
        Place {
            file: self.file.clone(),
            ..Place::default()
        }
        .key(key)
        .error(message)
    }

    /// The same policy with no effect on the world: fresh state in memory, nobody to ask, and no
    /// audit log. Its records claim no declaration.
    #[must_use]
    pub fn rehearsal(self) -> Self {
        Self {
            state: StateConfig::default(),
            approval: ApprovalConfig::default(),
            audit: None,
            declared: None,
            ..self
        }
    }
}
