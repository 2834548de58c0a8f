//! What a host is to run. Every way of configuring one ends in a [`Config`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_core::{Composition, Emitter, Identity, Mode, Profile};

use super::approval::{ApprovalConfig, ResolverConfig};
use super::compile::CompileLimits;
use super::declared::Declared;
use super::exemption::{Exemption, LowerLayers};
use super::interceptor::InterceptorConfig;
use super::layer::Layer;
use super::services::{AuditConfig, StateConfig, StateUrl};
use super::toml_source::FileText;
use crate::error::{LoadError, Place};
use crate::tools::Tool;

/// Every guard has its say before anyone is asked, so an approval cannot skip a later one.
pub(super) const DEFAULT_PROFILE: Profile = Profile::RunAll;

/// A policy as its files give it. What belongs to one process is set on the
/// [`Builder`](crate::Builder). The default binds nothing, so it denies everything.
///
/// With [layers](Self::layers), `composition`, `plugins`, `trusted_keys`, `tools` and `approval` are
/// those of the lowest one, and the other fields hold for all.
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
    /// The listed interceptors, in order. Those of higher layers come first.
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
    /// The OTLP/HTTP collector to which the long-running commands send spans. A [`Host`](crate::Host)
    /// itself sends none.
    pub traces_endpoint: Option<String>,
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
    pub(crate) extends: Option<(PathBuf, Place)>,
    pub(crate) exemptions: Vec<Exemption>,
    pub(crate) lower_layers: LowerLayers,
    /// Tells a key that is given from one that is left at its default, if this becomes a layer.
    pub(crate) text: FileText,
    /// The layers above its own, highest first.
    pub(crate) higher: Vec<Layer>,
    /// Its own layer only watches, while a higher one enforces.
    pub(crate) watches: bool,
    /// Each layer as its file gave it, for stacking it again. Empty without layers.
    pub(crate) parts: Arc<[Self]>,
    /// The file that gave each of the keys that all layers share.
    pub(crate) origins: BTreeMap<&'static str, Option<PathBuf>>,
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
            traces_endpoint: None,
            offline: false,
            warnings: Vec::new(),
            file: None,
            identity_key_file: None,
            declaration_file: None,
            declared: None,
            rehearsed: None,
            extends: None,
            exemptions: Vec::new(),
            lower_layers: LowerLayers::default(),
            text: FileText::default(),
            higher: Vec::new(),
            watches: false,
            parts: Arc::default(),
            origins: BTreeMap::new(),
        }
    }
}

impl Config {
    /// The file that this was read from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Its layers, highest first. The last is its own file, and may be the only one.
    pub fn layers(&self) -> Vec<Layer> {
        let own = Layer {
            file: self.file.clone(),
            mode: self.mode,
            composition: self.composition,
            approval: self.approval.clone(),
            tools: self.tools.clone(),
            plugins: self.plugins.clone(),
            trusted_keys: self.trusted_keys.clone(),
            lower_layers: self.lower_layers.clone(),
            exemptions: self.exemptions.clone(),
            watches: self.watches,
        };
        let with_mode = |layer: Layer| Layer {
            mode: if layer.watches {
                Mode::EvaluateOnly
            } else {
                self.mode
            },
            ..layer
        };
        self.higher
            .iter()
            .cloned()
            .chain([own])
            .map(with_mode)
            .collect()
    }

    /// The place in [`Self::layers`] of one of its interceptors.
    #[doc(hidden)]
    pub fn layer_of(&self, interceptor: &InterceptorConfig) -> usize {
        let lowest = self.higher.len();
        interceptor.layer.map_or(lowest, |layer| layer.min(lowest))
    }

    /// Under layers, the file that set a key which they all share, such as `state.url`, `audit`,
    /// `identity` or `max_context_mb`. `None` if it has its default.
    #[doc(hidden)]
    pub fn origin_of(&self, key: &str) -> Option<&Path> {
        self.origins.get(key)?.as_deref()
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

    /// Whether any layer has `resolver = "deferred"`.
    #[doc(hidden)]
    pub fn defers_questions(&self) -> bool {
        let higher = self.higher.iter().map(|layer| &layer.approval);
        (higher.chain([&self.approval])).any(|it| it.resolver == Some(ResolverConfig::Deferred))
    }

    /// The store that a host opens. What must outlast its process, as a session that spans several or
    /// a deferred question, goes to the user's state file if the policy names no place.
    pub(crate) fn state_for(&self, across_processes: bool) -> Result<StateConfig, LoadError> {
        let mut settings = self.state.clone();
        settings.keep_after_shutdown |= across_processes;
        if settings.url == StateUrl::Memory && (across_processes || self.defers_questions()) {
            let homeless = "there is no home directory to keep state in: set this key";
            let file = crate::directories::state_file();
            settings.url = StateUrl::Sqlite(file.ok_or_else(|| self.error("state.url", homeless))?);
        }
        Ok(settings)
    }

    /// The same policy with no effect on the world: fresh state in memory, nobody to ask, no
    /// audit log and no network. Its records claim no declaration.
    #[must_use]
    pub fn rehearsal(self) -> Self {
        let unasked = |layer: &Layer| Layer {
            approval: ApprovalConfig::default(),
            ..layer.clone()
        };
        Self {
            higher: self.higher.iter().map(unasked).collect(),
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
