//! Picks the resolver, and bounds its time.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::{ApprovalRequest, BoxError, Resolution, Resolver};

use super::unanswered::Unanswered;
use super::webhook::Announcer;
use super::{command, deferred, notice, terminal, waiter};
use crate::event::Events;
use crate::policy::{ApprovalConfig, Config, ResolverConfig};
use crate::state::State;

/// The queue keeps the time itself, and then has this long to erase its question.
const QUEUE_GRACE: Duration = Duration::from_secs(1);

/// `own`, else the resolver that `approval` names. It has `timeout` to answer.
pub(crate) fn resolver(
    config: &Config,
    approval: &ApprovalConfig,
    own: Option<Arc<dyn Resolver>>,
    timeout: Duration,
    state: &State,
    events: &Events,
    announcer: Option<Announcer>,
) -> Option<Arc<dyn Resolver>> {
    let mut grace = Duration::ZERO;
    let inner: Arc<dyn Resolver> = match (own, approval.resolver.clone()) {
        (Some(own), _) => own,
        (None, None) => return None,
        (None, Some(ResolverConfig::Terminal)) => Arc::new(terminal::Terminal),
        (None, Some(ResolverConfig::Queue)) => {
            grace = QUEUE_GRACE;
            Arc::new(waiter::Waiter {
                state: state.clone(),
                timeout,
                announcer,
            })
        }
        // Nobody waits for it, so `timeout`, which the process may have shortened, does not apply.
        (None, Some(ResolverConfig::Deferred)) => {
            return Some(Arc::new(deferred::Deferred(deferred::Settings {
                timeout: approval.timeout,
                answer_ttl: approval.answer_ttl.unwrap_or(approval.timeout),
                max_pending: approval.max_pending,
                announcer,
            })));
        }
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
        grace,
        events: events.clone(),
    }))
}

struct Timed {
    inner: Arc<dyn Resolver>,
    timeout: Duration,
    grace: Duration,
    events: Events,
}

#[async_trait]
impl Resolver for Timed {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        // Another layer holds the action back, so this person is asked when it is tried again.
        if deferred::is_held() {
            return Ok(request.approve());
        }
        let ask = async {
            notice::announce_question()?;
            self.inner.resolve(request).await
        };
        tokio::time::timeout(self.timeout.saturating_add(self.grace), ask)
            .await
            .unwrap_or_else(|_| Err(Unanswered(self.timeout).into()))
            .inspect_err(|error| self.events.fault(&format!("an approval failed: {error}")))
    }
}
