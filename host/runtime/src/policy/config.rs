//! What a host is to run. Every way of configuring one ends in a [`Config`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_core::{Composition, Emitter, Identity, Mode, Profile};

use super::compile::CompileLimits;
use super::declared::Declared;
use super::interceptor::InterceptorConfig;
use super::services::{ApprovalConfig, AuditConfig, StateConfig};
use crate::error::{LoadError, Place};
use crate::tools::Tool;

/// Every guard has its say before anyone is asked, so an approval cannot skip a later one.
pub(super) const DEFAULT_PROFILE: Profile = Profile::RunAll;

/// A policy as its files give it. What belongs to one process is set on the
/// [`Builder`](crate::Builder). The default binds nothing, so it denies everything.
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
    /// Files of public keys. A plugin from a registry loads only if one of them signed it. With
    /// `None` it needs no signature.
    pub trusted_keys: Option<Vec<PathBuf>>,
    /// Shell and file tools that the built-in catalogue lacks.
    pub tools: Vec<Tool>,
    /// What compiling a component may take.
    pub compile: CompileLimits,
    /// Where counters and labels are kept.
    pub state: StateConfig,
    /// Who is asked about liftable denies.
    pub approval: ApprovalConfig,
    /// Where records are kept.
    pub audit: Option<AuditConfig>,
    /// Whether a host that [asks for one](crate::Builder::default_audit_log) keeps the default log,
    /// where `audit` is `None`.
    pub default_audit: bool,
    /// Sends no request, whatever `grant.http` lists. An interceptor that makes one fails.
    pub offline: bool,
    /// Remarks on the configuration, such as a key that has no effect.
    pub warnings: Vec<String>,
    /// The file that this was read from.
    pub(crate) file: Option<PathBuf>,
    pub(crate) identity_key_file: Option<PathBuf>,
    /// The declaration that a `hookcell.toml` names.
    pub(crate) declaration_file: Option<PathBuf>,
    pub(crate) declared: Option<Arc<Declared>>,
    /// The configuration that this is a rehearsal of. Its files are protected all the same.
    pub(crate) rehearsed: Option<Arc<Self>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            composition: DEFAULT_PROFILE.into(),
            identity: Identity::default(),
            max_context_bytes: Emitter::DEFAULT_MAX_CONTEXT_BYTES,
            plugins: None,
            interceptors: Vec::new(),
            trusted_keys: None,
            tools: Vec::new(),
            compile: CompileLimits::default(),
            state: StateConfig::default(),
            approval: ApprovalConfig::default(),
            audit: None,
            default_audit: true,
            offline: false,
            warnings: Vec::new(),
            file: None,
            identity_key_file: None,
            declaration_file: None,
            declared: None,
            rehearsed: None,
        }
    }
}

impl Config {
    /// The file that this was read from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The log that hooks and proxies keep under this policy: its own, else the default one.
    pub fn audit_or_default(&self) -> Option<AuditConfig> {
        let default = || self.default_audit.then(AuditConfig::default_log)?;
        self.audit.clone().or_else(default)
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

    /// The error for a declared policy that something was added to.
    pub(crate) fn broken_seal(&self) -> LoadError {
        self.error(
            "declaration",
            "a declared policy takes no further plugins, resolver or settings: make the change in the document",
        )
    }

    /// The same policy with no effect on the world: fresh state in memory, nobody to ask, no
    /// audit log and no network. Its records claim no declaration.
    #[must_use]
    pub fn rehearsal(self) -> Self {
        Self {
            state: StateConfig::default(),
            approval: ApprovalConfig::default(),
            audit: None,
            default_audit: false,
            offline: true,
            declared: None,
            rehearsed: Some(Arc::new(self.clone())),
            ..self
        }
    }
}
