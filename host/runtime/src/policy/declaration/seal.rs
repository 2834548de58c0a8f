//! What a configuration keeps of its declaration, so that records claim only what ran (§7.7.7).

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::Redactor;
use sha2::{Digest, Sha256};

use super::document::Document;
use crate::builder::Parts;
use crate::{Config, LoadError, Resolver};

pub(crate) struct Declared {
    pub version: String,
    /// Whether a stream's text may be released before its end.
    pub streams: bool,
    pub resolver: Option<Arc<dyn Resolver>>,
    pub redactor: Option<Redactor>,
    sealed: [u8; 32],
    approval_timeout: Duration,
}

impl Declared {
    pub(super) fn new(document: &Document) -> Self {
        Self {
            version: document.declaration.clone(),
            streams: document.surface.buffered_output == Some(false),
            resolver: None,
            redactor: None,
            sealed: [0; 32],
            approval_timeout: Duration::ZERO,
        }
    }

    pub(super) fn seal(&mut self, config: &Config) {
        (self.sealed, self.approval_timeout) = (digest(config), config.approval.timeout);
    }

    /// An approver's time may shrink, since a hook must answer before its agent gives up.
    pub fn check(&self, config: &Config, parts: &Parts) -> Result<(), LoadError> {
        let is_intact = digest(config) == self.sealed
            && config.approval.timeout <= self.approval_timeout
            && parts.resolver.is_none()
            && parts.redactor.is_none();
        is_intact.then_some(()).ok_or_else(|| {
            config.error(
                "declaration",
                "a declared policy takes no further plugins, resolver or settings: make the change in the document",
            )
        })
    }
}

/// Covers all that a declaration governs, which leaves out where state and records go.
fn digest(config: &Config) -> [u8; 32] {
    let governed = (
        config.mode,
        config.composition,
        &config.identity,
        &config.plugins,
        &config.interceptors,
        &config.approval.resolver,
        &config.approval.hide,
    );
    Sha256::digest(format!("{governed:?}")).into()
}

impl fmt::Debug for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.version)
    }
}
