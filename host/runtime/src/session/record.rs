//! Hands each record to the sinks and the audit log, before its verdict is released.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::FutureExt;
use hookcell_core::{BoxError, Outcome, Record};

use super::fault::Fault;
use crate::audit::{self, Handling, Subject};
use crate::event::Events;
use crate::load::LoadedPolicy;

/// Receives every record before its verdict is released.
#[async_trait]
pub trait RecordSink: Send + Sync {
    /// An error or a panic denies the action, since it would otherwise go unrecorded.
    async fn record(&self, record: &Record) -> Result<(), BoxError>;
}

pub(super) async fn tell_sinks(
    sinks: &[Box<dyn RecordSink>],
    events: &Events,
    outcome: &mut Outcome,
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
}

/// The audit log comes after the sinks, so that its line shows a deny that a failed sink caused.
pub(super) async fn log<'a>(
    policy: &LoadedPolicy,
    events: &Events,
    outcome: &mut Outcome,
    mut subject: Subject<'a>,
    handling: Option<Handling<'a>>,
    start: Instant,
) {
    let Some(log) = &policy.audit else { return };
    if let Some(handling) = handling {
        subject.add(handling);
    }
    let action = handling.map(|handling| handling.action(outcome));
    let body = audit::body(outcome, &subject, action, &policy.summary, start.elapsed());
    let written = log.write(body).await;
    let was_failing = log.is_failing.swap(written.is_err(), Ordering::Relaxed);
    let Err(error) = written else { return };
    if log.config.is_default {
        if !was_failing {
            events.unlogged(&log.config.path, &error);
        }
    } else {
        let path = log.config.path.display();
        events.fault(&format!(
            "the audit log {path} could not be written: {error}"
        ));
        outcome.overrule(Fault::AUDIT_LOG.reason, Fault::AUDIT_LOG.message);
    }
}
