//! `resolver = "queue"`: questions wait in the state store until another process answers.
//!
//! A question is two entries. The request is written once. Its slot holds `waiting`, which the
//! asker keeps alive, until one swap puts an answer there, and a second takes the answer out.

use std::time::{Duration, Instant};

use async_trait::async_trait;
use hookcell_core::{ApprovalRequest, BoxError, Json, Resolution, Resolver, Transform, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::unanswered::Unanswered;
use crate::error::LoadError;
use crate::policy::Config;
use crate::state::{Owner, State, StateError};

const WAITING: &str = "waiting";
const FORMAT: u32 = 1;

/// Quicker than a person notices.
const POLL: Duration = Duration::from_millis(50);
/// A question whose asker was killed leaves the list after `LEASE`.
const RENEW: Duration = Duration::from_secs(2);
const LEASE: Duration = Duration::from_secs(15);

/// A question that waits for an answer. It holds payload.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingApproval {
    format: u32,
    /// What to answer it by.
    pub id: String,
    /// When it was asked, in RFC 3339.
    pub asked_at: String,
    /// When the action will be denied for want of an answer, in RFC 3339.
    pub expires_at: String,
    /// The question.
    pub request: ApprovalRequest,
}

/// A person's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ApprovalChoice {
    /// Go ahead as shown.
    Approve,
    /// Go ahead with the proposal of the interceptor at this index.
    Pick(usize),
    /// Go ahead with a value of the approver's own.
    Replace {
        /// `$target`, or a path within it.
        path: String,
        /// The new value.
        value: Json,
    },
    /// Do not go ahead. The message is for the agent.
    Reject(Option<String>),
}

/// Why the queue could not be read or answered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum QueueError {
    /// Nothing with that id is waiting.
    #[error("no such approval is waiting: it was answered, it expired, or the id is wrong")]
    NotWaiting,
    /// The answer does not fit the question, which goes on waiting.
    #[error("{0}")]
    Unfit(&'static str),
    /// The state store failed.
    #[error("{0}")]
    Store(String),
}

impl From<StateError> for QueueError {
    fn from(error: StateError) -> Self {
        Self::Store(error.to_string())
    }
}

impl ApprovalChoice {
    /// Checked here, so that a slip of the hand does not use up the question.
    pub(super) fn resolution(self, request: &ApprovalRequest) -> Result<Resolution, QueueError> {
        Ok(match self {
            Self::Approve => request.approve(),
            Self::Pick(index)
                if request
                    .verdicts
                    .get(index)
                    .is_some_and(|shown| shown.proposal) =>
            {
                request.pick(index)
            }
            Self::Pick(_) => return Err(QueueError::Unfit("no proposal has that number")),
            Self::Replace { path, value } => {
                let applied = request
                    .context
                    .transformed(&Transform::new(&path, value.clone()));
                applied.map_err(|_| {
                    QueueError::Unfit("the path leads nowhere, or the value does not fit there")
                })?;
                request
                    .approve_with(Verdict::transform(path, value).with_reason("approver_rewrite"))
            }
            Self::Reject(message) => {
                let message = message.unwrap_or_else(|| "a person rejected this action".to_owned());
                request.reject(Verdict::deny("approver_rejected").with_message(message))
            }
        })
    }
}

/// The approver's side of the queue.
#[derive(Clone)]
pub struct ApprovalQueue(pub(crate) State);

impl ApprovalQueue {
    /// The queue in the state store of `config`. No interceptor is loaded.
    ///
    /// # Errors
    /// If the store cannot be opened.
    pub fn open(config: &Config) -> Result<Self, LoadError> {
        let state = State::open(&config.state, false);
        state
            .map(Self)
            .map_err(|error| config.error("state.url", format!("{}: {error}", config.state.url)))
    }

    /// The questions that are waiting, oldest first.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub async fn list(&self) -> Result<Vec<PendingApproval>, QueueError> {
        let mut waiting = Vec::new();
        for id in self.0.keys(Owner::SLOTS.global()).await? {
            match self.get(&id).await {
                Err(QueueError::NotWaiting) => {}
                pending => waiting.push(pending?),
            }
        }
        waiting.sort_by(|a, b| a.asked_at.cmp(&b.asked_at));
        Ok(waiting)
    }

    /// One question.
    ///
    /// # Errors
    /// If it is not waiting, or the store cannot be read.
    pub async fn get(&self, id: &str) -> Result<PendingApproval, QueueError> {
        if self.0.get(Owner::SLOTS.global(), id).await?.as_deref() != Some(WAITING) {
            return Err(QueueError::NotWaiting);
        }
        let stored = self
            .0
            .get(Owner::REQUESTS.global(), id)
            .await?
            .ok_or(QueueError::NotWaiting)?;
        let pending = serde_json::from_str::<PendingApproval>(&stored)
            .ok()
            .filter(|pending| pending.format == FORMAT);
        pending.ok_or_else(|| {
            QueueError::Store(
                "a question was asked by a newer Hookcell: upgrade this one".to_owned(),
            )
        })
    }

    /// Answers one question. Of several answers, only the first counts.
    ///
    /// # Errors
    /// If it is not waiting, the answer does not fit it, or the store cannot be written.
    pub async fn answer(&self, id: &str, choice: ApprovalChoice) -> Result<(), QueueError> {
        let resolution = choice.resolution(&self.get(id).await?.request)?;
        let text = serde_json::to_string(&resolution).expect("a resolution is JSON");
        let taken = self
            .0
            .compare_and_swap(
                Owner::SLOTS.global(),
                id,
                Some(WAITING),
                Some(&text),
                Some(LEASE),
            )
            .await?;
        if taken {
            Ok(())
        } else {
            Err(QueueError::NotWaiting)
        }
    }
}

/// The asker's side.
pub(super) struct Waiter {
    state: State,
    timeout: Duration,
}

impl Waiter {
    pub fn new(state: &State, timeout: Duration) -> Self {
        Self {
            state: state.clone(),
            timeout,
        }
    }
}

#[async_trait]
impl Resolver for Waiter {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        // Short enough to type. A clash only fails the first swap.
        let id = uuid::Uuid::new_v4().simple().to_string()[..10].to_owned();
        let now = Timestamp::now();
        let (asked_at, expires_at) = (
            format!("{now:.3}"),
            format!("{:.3}", now.checked_add(self.timeout)?),
        );
        let stored = serde_json::to_string(&PendingApproval {
            format: FORMAT,
            id: id.clone(),
            asked_at,
            expires_at,
            request: request.clone(),
        })?;
        let state = &self.state;
        if !state
            .compare_and_swap(
                Owner::REQUESTS.global(),
                &id,
                None,
                Some(&stored),
                Some(self.timeout),
            )
            .await?
        {
            return Err("another question has the same id".into());
        }
        let mut question = Withdrawal(Some((state.clone(), id.clone(), stored)));
        let answer = tokio::time::timeout(self.timeout, wait(state, &id)).await;
        // Before returning, since a hook's process ends as soon as it has its verdict.
        withdraw(question.0.take().expect("taken only here")).await;
        answer.unwrap_or_else(|_| Err(Unanswered(self.timeout).into()))
    }
}

/// Opens the question's slot, and keeps it alive until it holds an answer.
async fn wait(state: &State, id: &str) -> Result<Resolution, BoxError> {
    let slots = Owner::SLOTS.global();
    state
        .compare_and_swap(slots, id, None, Some(WAITING), Some(LEASE))
        .await?;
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

/// Takes a question off the queue when its emission is dropped.
struct Withdrawal(Option<(State, String, String)>);

impl Drop for Withdrawal {
    fn drop(&mut self) {
        if let (Some(question), Ok(runtime)) =
            (self.0.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(withdraw(question));
        }
    }
}

/// If this fails, both entries still expire.
async fn withdraw((state, id, request): (State, String, String)) {
    let slots = Owner::SLOTS.global();
    // An answer can arrive between the two calls, but only once.
    while let Ok(Some(slot)) = state.get(slots, &id).await
        && let Ok(false) = state
            .compare_and_swap(slots, &id, Some(&slot), None, None)
            .await
    {}
    state
        .compare_and_swap(Owner::REQUESTS.global(), &id, Some(&request), None, None)
        .await
        .ok();
}
