//! Hands each record to the sinks and the audit log, before its verdict is released.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::FutureExt;
use hookcell_core::{BoxError, Outcome, Record};

use super::fault::Fault;
use crate::event::Events;
use crate::load::LoadedPolicy;

/// Receives every record before its verdict is released.
#[async_trait]
pub trait RecordSink: Send + Sync {
    /// An error or a panic denies the action, since it would otherwise go unrecorded.
    async fn record(&self, record: &Record) -> Result<(), BoxError>;
}

/// The audit log comes last, so that its line shows a deny that a failed sink caused.
pub(super) async fn write(
    policy: &LoadedPolicy,
    sinks: &[Box<dyn RecordSink>],
    events: &Events,
    outcome: &mut Outcome,
    start: Instant,
) {
    for sink in sinks {
        let written = AssertUnwindSafe(async { sink.record(outcome.record()).await })
            .catch_unwind()
            .await;
        if let Err(error) = written.unwrap_or_else(|_| Err("it panicked".into())) {
            events.fault(&format!("a record sink failed: {error}"));
            outcome.overrule(Fault::SINK.reason, Fault::SINK.message);
        }
    }
    if let Some((log, config)) = policy.audit.as_ref().zip(policy.config.audit.as_ref())
        && let Err(error) = log.write(outcome, &policy.summary, start.elapsed()).await
    {
        let path = config.path.display();
        events.fault(&format!(
            "the audit log {path} could not be written: {error}"
        ));
        outcome.overrule(Fault::AUDIT_LOG.reason, Fault::AUDIT_LOG.message);
    }
}
