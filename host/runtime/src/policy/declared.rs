//! What a configuration keeps of its host declaration.

use std::fmt;
use std::sync::Arc;

use hookcell_core::{Redactor, Resolver};

#[derive(Default)]
pub(crate) struct Declared {
    pub version: String,
    /// Whether a stream's text may be released before its end.
    pub streams: bool,
    /// What the document's names stood for in the embedder's registry.
    pub resolver: Option<Arc<dyn Resolver>>,
    pub redactor: Option<Redactor>,
    /// The digest of what the document set, so that records claim only what ran (§7.7.7).
    pub seal: String,
}

impl fmt::Debug for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.version)
    }
}
