//! Loads the policy, and serves it.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use hookcell::{Builder, Event, Host, LoadError, ResolverConfig, printable};
use tracing::{info, warn};

use super::access::Access;
use super::routes::router;
use super::state::ServiceState;
use crate::http::{Capacity, Listener, Metrics, Shutdown};

/// What clients may take up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most emissions at once, apart from those that have asked a person.
    pub max_concurrent: NonZeroU16,
    /// The most emissions that have asked a person.
    pub max_waiting: NonZeroU16,
    /// The most bytes in the bodies of each of those two groups.
    pub max_body_bytes: usize,
    /// How long a connection may go without a whole request head.
    pub idle: Duration,
}

/// A policy that is ready to be served.
pub struct Service {
    host: Host,
    metrics: Arc<Metrics>,
    access: Access,
}

impl Service {
    /// Loads the policy, whose events are logged and counted from then on.
    ///
    /// # Errors
    /// If the policy cannot be loaded.
    pub async fn load(builder: Builder, access: Access) -> Result<Self, LoadError> {
        let metrics = Arc::new(Metrics::default());
        let counter = Arc::clone(&metrics);
        let builder = builder.on_event(move |event| counter.count_event(event));
        let host = builder.on_event(log).load().await?;
        let config = host.config();
        for warning in &config.warnings {
            warn!("{}", printable(warning));
        }
        if config.approval.resolver == Some(ResolverConfig::Queue) && !access.can_approve() {
            warn!("nobody can approve over HTTP: there is no approver's token");
        }
        Ok(Self {
            host,
            metrics,
            access,
        })
    }

    /// Judges contexts until `shutdown` is over.
    pub async fn run(self, listener: Listener, limits: Limits, shutdown: Shutdown) {
        info!(address = %listener.address(), policy = %self.host.digest(), "listening");
        let capacity = |requests| Capacity::new(requests, limits.max_body_bytes);
        let state = ServiceState {
            host: self.host,
            metrics: self.metrics,
            emissions: capacity(limits.max_concurrent.get().into()),
            questions: capacity(limits.max_waiting.get().into()),
            answers: capacity(usize::MAX),
            shutdown: shutdown.clone(),
        };
        listener
            .serve(router(state, self.access), limits.idle, &shutdown)
            .await;
    }
}

/// Guests' logs are left out, since they may hold payload.
fn log(event: Event<'_>) {
    match event {
        Event::Compiling { name, bytes } => info!(name, bytes, "compiling"),
        Event::Fault { text } => warn!("{}", printable(text)),
        Event::Reloaded => info!("the policy was reloaded"),
        Event::ReloadFailed { error } => {
            let error = error.to_string();
            warn!("the old policy stays in force: {}", printable(&error));
        }
        _ => {}
    }
}
