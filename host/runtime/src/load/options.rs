//! What belongs to the process, and not to its policy. None of it counts toward the digest.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::{Annotator, Point, PointSet, Redactor, Resolver};

use crate::event::Events;
use crate::policy::{Config, InterceptorConfig};
use crate::sandbox::{DnsResolver, Responder, Traps};

type ConfigListener = dyn Fn(&Config) + Send + Sync;

/// Each member is set by the `Builder` method of the same name.
#[derive(Default)]
pub(crate) struct Options {
    pub resolver: Option<Arc<dyn Resolver>>,
    pub redactor: Option<Redactor>,
    pub annotator: Option<Annotator>,
    pub dns_resolver: Option<DnsResolver>,
    pub http_responder: Option<Responder>,
    pub max_approval_wait: Option<Duration>,
    pub protect: Vec<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    /// Set by `without_signal_handlers`.
    pub traps: Traps,
    pub one_shot: bool,
    pub only_for: Option<OnlyStep>,
    pub across_processes: bool,
    pub default_audit_log: bool,
    pub agent_can_ask: bool,
    pub reserve_stdout: bool,
    pub events: Events,
    /// Set by `on_config`.
    pub config_listeners: Vec<Arc<ConfigListener>>,
}

/// What is known of the one step that a process will judge.
pub(crate) struct OnlyStep {
    pub point: Point,
    pub tool: Option<String>,
}

impl OnlyStep {
    /// Whether an interceptor that acts at `points` may be asked. The session's start-up may have to
    /// be judged before the step.
    pub(super) fn reaches(&self, config: &InterceptorConfig, points: PointSet) -> bool {
        let is_asked = |point| config.at.contains(point) && points.contains(point);
        is_asked(self.point) || is_asked(Point::AgentStartup)
    }
}

impl Options {
    /// Tells the listeners that `config` comes into force.
    pub(super) fn announce(&self, config: &Config) {
        for listener in &self.config_listeners {
            listener(config);
        }
    }
}
