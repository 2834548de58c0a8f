//! Loads the policy, and serves it.

use hookcell::{Builder, Host, LoadError, ResolverConfig};
use tracing::{info, warn};

use super::access::Access;
use super::routes::router;
use super::state::ServiceState;
use crate::http::limits::Limits;
use crate::http::{Capacity, Listener, ServedPolicy, Shutdown};

/// A policy that is ready to be served.
pub struct Service {
    policy: ServedPolicy,
    access: Access,
}

impl Service {
    /// Loads the policy, whose events are logged and counted from then on.
    ///
    /// # Errors
    /// If the policy cannot be loaded.
    pub async fn load(builder: Builder, access: Access) -> Result<Self, LoadError> {
        let policy = ServedPolicy::load(builder).await?;
        let config = policy.host.config();
        let has_queue = (config.layers().iter())
            .any(|layer| layer.approval.resolver == Some(ResolverConfig::Queue));
        if (has_queue || config.defers_questions()) && !access.can_approve() {
            warn!("nobody can approve over HTTP: there is no approver's token");
        }
        Ok(Self { policy, access })
    }

    /// What judges.
    pub fn host(&self) -> &Host {
        &self.policy.host
    }

    /// Judges contexts until `shutdown` is over.
    pub async fn run(self, listener: Listener, limits: Limits, shutdown: Shutdown) {
        let ServedPolicy { host, metrics } = self.policy;
        info!(address = %listener.address(), policy = %host.digest(), "listening");
        let state = ServiceState {
            host,
            metrics,
            emissions: limits.running(),
            questions: limits.waiting(),
            answers: Capacity::new(usize::MAX, limits.max_body_bytes),
            shutdown: shutdown.clone(),
        };
        listener
            .serve(router(state, self.access), limits.idle, &shutdown)
            .await;
    }
}
