//! One run of an agent.

pub(crate) mod labels;
mod pipeline;
mod progress;
mod standalone;
mod stream;

use std::sync::Arc;

pub use self::pipeline::RecordSink;
pub(crate) use self::progress::Progress;
pub use self::standalone::Standalone;
pub use self::stream::{StreamEnd, StreamGate};
use crate::{Agent, Host, HostError, InvalidContext, Outcome, Point, Step};

/// Builds and numbers the contexts of one run. Clones share the numbering, and steps may overlap.
///
/// End it with [`Step::agent_shutdown`], which frees its state and labels. Dropping it frees only
/// the stores that are kept warm for it.
#[derive(Clone, Debug)]
pub struct Session(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    host: Host,
    agent: Agent,
    id: String,
    progress: Progress,
}

impl Session {
    pub(crate) fn new(host: Host, agent: Agent, id: &str, progress: Progress) -> Self {
        Self(Arc::new(Shared {
            host,
            agent,
            id: id.to_owned(),
            progress,
        }))
    }

    /// The session's id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Judges one step. After a deny at start-up, every step but the shutdown is denied unasked.
    pub async fn emit(&self, step: Step) -> Outcome {
        let Shared {
            host,
            agent,
            id,
            progress,
        } = &*self.0;
        let (policy, point) = (host.policy(), step.point());
        let (sequence, denied) = match progress.advance(&policy.state, id).await {
            Ok(place) => place,
            Err(error) => {
                host.parts()
                    .events
                    .fault(&format!("a step could not be numbered: {error}"));
                let invalid = step.refused(id, "the step could not be numbered");
                return host
                    .deny_unasked(&policy, HostError::ContextInvalid, invalid)
                    .await;
            }
        };
        // An agent that resumes a session starts it up again, and is judged afresh.
        if denied && !matches!(point, Point::AgentStartup | Point::AgentShutdown) {
            let invalid =
                InvalidContext::new("the session was denied at start-up").at(point, id, sequence);
            return host
                .deny_unasked(&policy, HostError::AdapterUnsupported, invalid)
                .await;
        }
        let context = step.into_context(agent, id, sequence, policy.emitter.max_context_bytes);
        let outcome = host.emit_under(&policy, context).await;
        if point == Point::AgentStartup
            && outcome.proceeds() == denied
            && let Err(error) = progress.set_denied(&policy.state, id, !denied).await
        {
            host.parts().events.fault(&format!(
                "the verdict at start-up could not be stored: {error}"
            ));
        }
        outcome
    }

    /// As [`Self::emit`], for data that may hold 64-bit identifiers. A context with an integer
    /// beyond ±(2⁵³ − 1) is invalid, so interceptors are shown such integers as decimal strings.
    /// The outcome's target has the numbers again.
    pub async fn emit_adapted(&self, mut step: Step) -> Outcome {
        let original = step.quote_wide_integers();
        let mut outcome = self.emit(step).await;
        if let Some(original) = original {
            outcome.restore_wide_integers(&original);
        }
        outcome
    }

    /// Opens a gate for one streamed response of `model`.
    pub fn stream(&self, model: &str) -> StreamGate {
        StreamGate::new(self.clone(), model)
    }

    /// Numbers and records a deny of the host's own.
    async fn deny(&self, point: Point, error: HostError, message: &str) -> Outcome {
        let Shared {
            host, id, progress, ..
        } = &*self.0;
        let policy = host.policy();
        let invalid = match progress.advance(&policy.state, id).await {
            Ok((sequence, _)) => InvalidContext::new(message).at(point, id, sequence),
            Err(_) => InvalidContext::new(message).unnumbered(point, id),
        };
        host.deny_unasked(&policy, error, invalid).await
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.host.policy().release(&self.id);
    }
}
