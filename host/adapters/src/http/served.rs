//! The policy that a server applies, with its log, its metrics and its traces.

use std::sync::Arc;
use std::time::Duration;

use hookcell::{Builder, Event, Host, LoadError, Outcome, printable};
use tracing::{debug, info, warn};

use super::metrics::Metrics;
use crate::telemetry;

/// A loaded policy whose outcomes and events are logged and counted.
pub struct ServedPolicy {
    /// What judges.
    pub host: Host,
    /// What has been counted.
    pub metrics: Arc<Metrics>,
}

impl ServedPolicy {
    /// Loads the policy, and logs its warnings.
    ///
    /// # Errors
    /// If it cannot be loaded.
    pub async fn load(builder: Builder) -> Result<Self, LoadError> {
        let metrics = Arc::new(Metrics::default());
        let (events, outcomes) = (Arc::clone(&metrics), Arc::clone(&metrics));
        let builder = builder
            .on_event(move |event| events.count_event(event))
            .on_event(log_event)
            .on_outcome(move |emitted| {
                let (outcome, elapsed) = (emitted.outcome, emitted.started.elapsed());
                outcomes.count_emission(outcome, elapsed);
                log_outcome(outcome, elapsed);
            });
        let host = telemetry::traced(builder).load().await?;
        for warning in &host.config().warnings {
            warn!("{}", printable(warning));
        }
        Ok(Self { host, metrics })
    }
}

/// Whether the state store and the audit log take writes. If not, the cause is logged.
pub async fn is_ready(host: &Host) -> bool {
    let writable = host.check_writable().await;
    let log = |error: &hookcell::BoxError| warn!("not ready: {}", printable(&error.to_string()));
    writable.inspect_err(log).is_ok()
}

/// Guests' logs are left out, since they may hold payload.
fn log_event(event: Event<'_>) {
    match event {
        Event::Compiling { name, bytes } => info!(name, bytes, "compiling"),
        Event::Fault { text } | Event::Unlogged { text } => warn!("{}", printable(text)),
        Event::Reloaded => info!("the policy was reloaded"),
        Event::ReloadFailed { error } => {
            let error = error.to_string();
            warn!("the old policy stays in force: {}", printable(&error));
        }
        _ => {}
    }
}

fn log_outcome(outcome: &Outcome, elapsed: Duration) {
    let point = outcome.record().interception_point;
    let decision = outcome.verdict().kind().as_str();
    let fault = outcome.verdict().host_error().map(|error| error.as_str());
    debug!(%point, decision, fault, ?elapsed, "judged");
    for notice in outcome.notices() {
        warn!("{}", printable(notice));
    }
}
