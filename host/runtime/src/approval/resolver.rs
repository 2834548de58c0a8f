//! Picks the resolver, and bounds its time.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::{ApprovalRequest, BoxError, Resolution, Resolver};

use super::{command, queue, terminal};
use crate::event::Events;
use crate::policy::{Config, ResolverConfig};
use crate::state::State;

/// `own`, else the resolver that `config` names. It has `timeout` to answer.
pub(crate) fn resolver(
    config: &Config,
    own: Option<Arc<dyn Resolver>>,
    timeout: Duration,
    state: &State,
    events: &Events,
) -> Option<Arc<dyn Resolver>> {
    let inner: Arc<dyn Resolver> = match (own, config.approval.resolver.clone()) {
        (Some(own), _) => own,
        (None, None) => return None,
        (None, Some(ResolverConfig::Terminal)) => Arc::new(terminal::Terminal),
        (None, Some(ResolverConfig::Queue)) => Arc::new(queue::Waiter::new(state, timeout)),
        (
            None,
            Some(ResolverConfig::Command {
                program,
                arguments,
                directory,
            }),
        ) => Arc::new(command::Program {
            program,
            arguments,
            directory,
            max_output: config.max_context_bytes,
        }),
    };
    Some(Arc::new(Timed {
        inner,
        timeout,
        events: events.clone(),
    }))
}

struct Timed {
    inner: Arc<dyn Resolver>,
    timeout: Duration,
    events: Events,
}

#[async_trait]
impl Resolver for Timed {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let answer = tokio::time::timeout(self.timeout, self.inner.resolve(request)).await;
        let late =
            |_| Err(format!("nobody answered within {} ms", self.timeout.as_millis()).into());
        answer
            .unwrap_or_else(late)
            .inspect_err(|error| self.events.fault(&format!("an approval failed: {error}")))
    }
}
