//! `resolver = "queue"`: the asker waits, and keeps its question alive, until it is answered.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use hookcell_core::{ApprovalRequest, BoxError, Json, Resolution, Resolver};

use super::queue::{LEASE, PendingApproval, WAITING, withdraw};
use super::unanswered::Unanswered;
use super::webhook::Announcer;
use crate::state::{Owner, State};

/// Quicker than a person notices.
const POLL: Duration = Duration::from_millis(50);
/// Well within the slot's lease.
const RENEW: Duration = Duration::from_secs(2);

pub(super) struct Waiter {
    pub state: State,
    pub timeout: Duration,
    pub announcer: Option<Announcer>,
}

#[async_trait]
impl Resolver for Waiter {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let pending = PendingApproval::new(request.clone(), self.timeout, None)?;
        pending.store(&self.state, self.timeout).await?;
        let mut withdrawal = Withdrawal(Some((self.state.clone(), pending.id.clone())));
        let answer = tokio::time::timeout(self.timeout, self.wait(&pending)).await;
        // Before returning, since a hook's process ends as soon as it has its verdict.
        withdraw(&self.state, &pending.id).await;
        withdrawal.0 = None;
        answer.unwrap_or_else(|_| Err(Unanswered(self.timeout).into()))
    }
}

impl Waiter {
    /// Opens the question's slot, and keeps it alive until it holds an answer.
    async fn wait(&self, pending: &PendingApproval) -> Result<Resolution, BoxError> {
        let (state, id) = (&self.state, &*pending.id);
        let slots = Owner::SLOTS.global();
        state
            .compare_and_swap(slots, id, None, Some(WAITING), Some(LEASE))
            .await?;
        if let Some(announcer) = &self.announcer {
            announcer.start(pending);
        }
        let mut renewed = Instant::now();
        loop {
            tokio::time::sleep(POLL).await;
            let slot = state.get(slots, id).await?;
            let slot = slot.ok_or("the question left the queue unanswered")?;
            if slot != WAITING {
                return Ok(Resolution::from_json(&Json::parse(slot)?));
            }
            if renewed.elapsed() > RENEW {
                state
                    .compare_and_swap(slots, id, Some(WAITING), Some(WAITING), Some(LEASE))
                    .await?;
                renewed = Instant::now();
            }
        }
    }
}

/// Takes a question off the queue when its emission is dropped.
struct Withdrawal(Option<(State, String)>);

impl Drop for Withdrawal {
    fn drop(&mut self) {
        if let (Some((state, id)), Ok(runtime)) =
            (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move { withdraw(&state, &id).await });
        }
    }
}
