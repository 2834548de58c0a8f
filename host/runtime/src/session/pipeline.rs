//! What surrounds composition: labels before it, and labels, sinks and the audit log after it.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::FutureExt;
use hookcell_core::Panel;

use crate::load::loaded::Policy;
use crate::{
    BoxError, Context, Host, HostError, InvalidContext, Outcome, Point, Record, session::labels,
};

/// Receives every record before its verdict is released.
#[async_trait]
pub trait RecordSink: Send + Sync {
    /// An error or a panic denies the action, since it would otherwise go unrecorded.
    async fn record(&self, record: &Record) -> Result<(), BoxError>;
}

impl Host {
    pub(crate) async fn emit_under(
        &self,
        policy: &Policy,
        context: Result<Context, InvalidContext>,
    ) -> Outcome {
        let (start, events) = (Instant::now(), &self.parts().events);
        let labelled = match context {
            Ok(context) => labels::attach(&policy.state, context, events).await,
            Err(invalid) => Err(invalid),
        };
        let context = match labelled {
            Ok(context) => context,
            Err(invalid) => {
                return self
                    .deny_unasked(policy, HostError::ContextInvalid, invalid)
                    .await;
            }
        };
        let point = context.point();
        let mut outcome = policy.emitter.emit(context, policy.at(point)).await;
        let (session, new) = (&outcome.record().session_id, &outcome.verdict().labels);
        if point == Point::AgentShutdown {
            self.end_session(policy, session).await;
        } else if let Err(error) = labels::keep(&policy.state, session, new).await {
            events.fault(&format!("labels could not be stored: {error}"));
            outcome.overrule(
                HostError::AdapterUnsupported,
                "the action's labels could not be stored",
            );
        }
        self.record(policy, outcome, start).await
    }

    pub(crate) async fn deny_unasked(
        &self,
        policy: &Policy,
        error: HostError,
        invalid: InvalidContext,
    ) -> Outcome {
        let bound = invalid
            .point()
            .map_or(policy.interceptors.len(), |point| policy.at(point).count());
        self.record(
            policy,
            policy.emitter.deny_unasked(error, invalid, bound),
            Instant::now(),
        )
        .await
    }

    pub(crate) async fn end_session(&self, policy: &Policy, session: &str) {
        policy.release(session);
        if let Err(error) = policy.state.end_session(session).await {
            self.parts().events.fault(&format!(
                "an ended session's state stays until it expires: {error}"
            ));
        }
    }

    /// The audit log comes last, so that its line shows a deny that a failed sink caused.
    async fn record(&self, policy: &Policy, mut outcome: Outcome, start: Instant) -> Outcome {
        let events = &self.parts().events;
        for sink in &self.parts().sinks {
            let written = AssertUnwindSafe(async { sink.record(outcome.record()).await })
                .catch_unwind()
                .await;
            if let Err(error) = written.unwrap_or_else(|_| Err("it panicked".into())) {
                events.fault(&format!("a record sink failed: {error}"));
                outcome.overrule(
                    HostError::AdapterUnsupported,
                    "the record could not be written",
                );
            }
        }
        if let Some((log, config)) = policy.audit.as_ref().zip(policy.config.audit.as_ref())
            && let Err(error) = log.write(&outcome, &policy.stamp, start.elapsed()).await
        {
            events.fault(&format!(
                "the audit log {} could not be written: {error}",
                config.path.display()
            ));
            outcome.overrule(
                HostError::AdapterUnsupported,
                "the audit log could not be written",
            );
        }
        outcome
    }
}
