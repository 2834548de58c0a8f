//! Questions that wait in the state store until another process answers, and the approver's side.
//!
//! A question is two entries. The request is written once. Its slot holds `waiting` until one swap
//! puts an answer there, and a second takes the answer out.

use std::time::Duration;

use hookcell_core::{
    ApprovalNote, ApprovalRequest, BoxError, Json, Resolution, Transform, Verdict,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ending::ApprovalEnding;
use crate::error::LoadError;
use crate::policy::Config;
use crate::state::{Owner, State, StateError};

pub(super) const WAITING: &str = "waiting";
const FORMAT: u32 = 1;

/// How long a slot outlasts an asker that was killed while it had to look after it.
pub(super) const LEASE: Duration = Duration::from_secs(15);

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
    /// Whether the action was denied for now, so that a yes takes effect when it is tried again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deferred: bool,
    /// How long the answer to a deferred question is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    answer_ttl_ms: Option<u64>,
}

impl PendingApproval {
    /// A question that is open for `timeout`. Only a deferred one has an `answer_ttl`.
    pub(super) fn new(
        request: ApprovalRequest,
        timeout: Duration,
        answer_ttl: Option<Duration>,
    ) -> Result<Self, BoxError> {
        let now = Timestamp::now();
        Ok(Self {
            format: FORMAT,
            // Short enough to type. A clash only fails the first swap.
            id: uuid::Uuid::new_v4().simple().to_string()[..10].to_owned(),
            asked_at: format!("{now:.3}"),
            expires_at: format!("{:.3}", now.checked_add(timeout)?),
            request,
            deferred: answer_ttl.is_some(),
            answer_ttl_ms: answer_ttl
                .map(|ttl| ttl.as_millis().try_into())
                .transpose()?,
        })
    }

    /// Writes the request. It is listed while its slot holds [`WAITING`].
    pub(super) async fn store(&self, state: &State, timeout: Duration) -> Result<(), BoxError> {
        let (requests, text) = (Owner::REQUESTS.global(), serde_json::to_string(self)?);
        ApprovalEnding::Expired.save(state, &self.id, timeout).await;
        let write = state.compare_and_swap(requests, &self.id, None, Some(&text), Some(timeout));
        match write.await? {
            true => Ok(()),
            false => Err("another question has the same id".into()),
        }
    }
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
        let settings = config.state_for(false)?;
        State::open(&settings, false)
            .map(Self)
            .map_err(|error| config.error("state.url", format!("{}: {error}", settings.url)))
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

    /// How a question ended. `None` if it still waits, was never asked, or ended over a day ago.
    ///
    /// # Errors
    /// If the store cannot be read.
    pub async fn ending(&self, id: &str) -> Result<Option<ApprovalEnding>, QueueError> {
        // The slot has an answer first, and for a moment only the slot has it.
        let slot = self.0.get(Owner::SLOTS.global(), id).await?;
        if slot.as_deref() == Some(WAITING) {
            return Ok(None);
        }
        let in_slot = || Json::parse(slot?).ok()?.get("ending")?.decode().ok();
        match in_slot() {
            Some(ending) => Ok(Some(ending)),
            None => Ok(ApprovalEnding::read(&self.0, id).await?),
        }
    }

    /// Answers one question, in nobody's name. Of several answers, only the first counts.
    ///
    /// # Errors
    /// If it is not waiting, the answer does not fit it, or the store cannot be written.
    pub async fn answer(&self, id: &str, choice: ApprovalChoice) -> Result<(), QueueError> {
        self.fill_slot(id, choice, None).await
    }

    /// As [`Self::answer`], with the name that the audit log gives for it.
    ///
    /// # Errors
    /// Also if the name is empty, or longer than 256 bytes.
    pub async fn answer_by(
        &self,
        id: &str,
        choice: ApprovalChoice,
        by: &str,
    ) -> Result<(), QueueError> {
        match by.trim() {
            name if (1..=ApprovalNote::MAX_NAME).contains(&name.len()) => {
                self.fill_slot(id, choice, Some(name)).await
            }
            _ => Err(QueueError::Unfit("an approver's name has 1 to 256 bytes")),
        }
    }

    async fn fill_slot(
        &self,
        id: &str,
        choice: ApprovalChoice,
        name: Option<&str>,
    ) -> Result<(), QueueError> {
        let pending = self.get(id).await?;
        let (by, at) = (name.map(str::to_owned), format!("{:.3}", Timestamp::now()));
        let ending = match choice {
            ApprovalChoice::Reject(_) => ApprovalEnding::Rejected { by, at },
            _ => ApprovalEnding::Approved { by, at },
        };
        let slot = FilledSlot {
            resolution: (choice.resolution(&pending.request)?).by(name.unwrap_or_default()),
            ending: &ending,
        };
        let text = serde_json::to_string(&slot).expect("a resolution is JSON");
        let ttl = pending.answer_ttl_ms.map_or(LEASE, Duration::from_millis);
        let (state, slots) = (&self.0, Owner::SLOTS.global());
        let swap = state.compare_and_swap(slots, id, Some(WAITING), Some(&text), Some(ttl));
        if !swap.await? {
            return Err(QueueError::NotWaiting);
        }
        ending.save(state, id, Duration::ZERO).await;
        // No asker is there to do it.
        if pending.deferred {
            erase_request(state, id).await;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct FilledSlot<'a> {
    #[serde(flatten)]
    resolution: Resolution,
    ending: &'a ApprovalEnding,
}

/// Takes a question off the queue, with any answer. If this fails, both entries still expire.
pub(super) async fn withdraw(state: &State, id: &str) {
    let slots = Owner::SLOTS.global();
    // An answer can arrive between the two calls, but only once.
    while let Ok(Some(slot)) = state.get(slots, id).await
        && let Ok(false) = state
            .compare_and_swap(slots, id, Some(&slot), None, None)
            .await
    {}
    erase_request(state, id).await;
}

async fn erase_request(state: &State, id: &str) {
    let requests = Owner::REQUESTS.global();
    if let Ok(Some(request)) = state.get(requests, id).await {
        let removal = state.compare_and_swap(requests, id, Some(&request), None, None);
        removal.await.ok();
    }
}
