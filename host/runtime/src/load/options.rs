//! What belongs to the process, and not to its policy. None of it counts toward the digest.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::{Annotator, Redactor, Resolver};

use crate::event::Events;

/// Each member is set by the `Builder` method of the same name.
#[derive(Default)]
pub(crate) struct Options {
    pub resolver: Option<Arc<dyn Resolver>>,
    pub redactor: Option<Redactor>,
    pub annotator: Option<Annotator>,
    pub max_approval_wait: Option<Duration>,
    pub protect: Vec<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    pub one_shot: bool,
    pub across_processes: bool,
    pub default_audit_log: bool,
    pub agent_can_ask: bool,
    pub reserve_stdout: bool,
    pub events: Events,
}
