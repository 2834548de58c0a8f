//! Carries an approval from one process to another that judges the same action, so that a person
//! is asked once. The state store holds a key that stands for the action, and the objections that
//! the person was shown.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::{Answer, ApprovalRequest, BoxError, Outcome, Resolution, Resolver, Verdict};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::files::MIB;
use crate::state::{Owner, State, StateError};

const HANDOVERS: Owner<'static> = Owner {
    name: "host:handovers",
    quota: 4 * MIB,
};

/// An interceptor's name, and the reason of its deny.
type Objection = (String, Option<String>);

#[derive(Default, Serialize, Deserialize)]
struct Approved {
    objections: Vec<Objection>,
    by: Option<String>,
}

struct Claim {
    keys: Box<dyn Fn() -> Vec<String> + Send + Sync>,
    /// Taken from the store at the emission's first question, and kept for any later one.
    approved: OnceCell<Approved>,
}

tokio::task_local! {
    // A resolver runs on the task of its emission.
    static CLAIM: Arc<Claim>;
}

/// Runs `emission`. If it comes to a question, what was handed over under any of `keys` is used up,
/// and answers the question if it covers every objection.
pub fn taking_over<F: Future>(
    emission: F,
    keys: impl Fn() -> Vec<String> + Send + Sync + 'static,
) -> impl Future<Output = F::Output> {
    let claim = Claim {
        keys: Box::new(keys),
        approved: OnceCell::new(),
    };
    CLAIM.scope(Arc::new(claim), emission)
}

/// Leaves an approval of the denies in `outcome`.
pub(crate) async fn hand_over(
    state: &State,
    key: &str,
    outcome: &Outcome,
    lasts: Duration,
) -> Result<(), StateError> {
    let answers = outcome.answers().iter();
    let shown = Approved {
        objections: objections(answers.map(|one| (&*one.name, &one.verdict))),
        by: outcome.approval().and_then(|note| note.by.clone()),
    };
    let shown = serde_json::to_string(&shown).expect("a list of strings");
    let space = HANDOVERS.global();
    let old = state.get(space, key).await?;
    let swap = state.compare_and_swap(space, key, old.as_deref(), Some(&shown), Some(lasts));
    swap.await.map(drop)
}

/// If the store fails there is no approval, and the person is asked again.
async fn take(state: &State, key: &str) -> Option<Approved> {
    let space = HANDOVERS.global();
    let shown = state.get(space, key).await.ok()??;
    let removal = state.compare_and_swap(space, key, Some(&shown), None, None);
    removal
        .await
        .ok()?
        .then(|| serde_json::from_str(&shown).ok())?
}

fn objections<'a>(verdicts: impl Iterator<Item = (&'a str, &'a Verdict)>) -> Vec<Objection> {
    let denies = verdicts.filter(|(_, verdict)| !verdict.permits());
    let objection = |(name, verdict): (&str, &Verdict)| (name.to_owned(), verdict.reason.clone());
    denies.map(objection).collect()
}

/// Answers from a handover where it can, and otherwise leaves the question to `next`.
pub(crate) struct HandoverResolver {
    pub state: State,
    pub next: Option<Arc<dyn Resolver>>,
}

impl HandoverResolver {
    /// If a handover covers `objections`: who approved them, or an empty name if that is not known.
    async fn approver_of(&self, objections: Vec<Objection>) -> Option<String> {
        let claim = CLAIM.try_with(Arc::clone).ok()?;
        let take_all = || async {
            let mut all = Approved::default();
            for key in (claim.keys)() {
                let one = take(&self.state, &key).await.unwrap_or_default();
                all.objections.extend(one.objections);
                all.by = all.by.or(one.by);
            }
            all
        };
        let approved = claim.approved.get_or_init(take_all).await;
        let is_approved = |one| approved.objections.contains(one);
        (!objections.is_empty() && objections.iter().all(is_approved))
            .then(|| approved.by.clone().unwrap_or_default())
    }
}

#[async_trait]
impl Resolver for HandoverResolver {
    async fn takes(&self, answers: &[Answer]) -> bool {
        let objections = objections(answers.iter().map(|one| (&*one.name, &one.verdict)));
        self.next.is_some() || self.approver_of(objections).await.is_some()
    }

    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let shown = objections(
            request
                .verdicts
                .iter()
                .map(|one| (&*one.name, &one.verdict)),
        );
        if let Some(name) = self.approver_of(shown).await {
            return Ok(request.approve().by(&name));
        }
        match &self.next {
            Some(next) => next.resolve(request).await,
            None => Ok(request.unresolved()),
        }
    }
}
