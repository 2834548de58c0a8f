//! `resolver = "deferred"`: an action is denied for now, and a yes lets its retry through once.
//!
//! One emission can come to the resolver several times: under `sequential/first_deny`, and once for
//! each layer. So the resolver decides nothing. It notes what it was asked and approves
//! provisionally, which brings out every objection. [`Attempt::judge`] then settles the emission as a
//! whole: it uses up a yes that covers all of them, or denies and puts them in one question.

mod fingerprint;
mod objections;
mod question;
mod ticket;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::{
    ApprovalRequest, BoxError, Context, HostError, Outcome, Point, Resolution, Resolver,
};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use self::objections::{Edit, Objections};
pub(super) use self::question::Settings;
use self::question::{Consultation, Question};
use self::ticket::{Earlier, Issued, Reply};
use crate::event::Events;
use crate::state::State;

/// How long a verdict waits for the webhook, since a hook's process ends once it has the verdict.
const WEBHOOK_WAIT: Duration = Duration::from_secs(2);

const NOT_STORED: &str = "this needs a person's approval, and the question could not be stored";
const TOO_MANY: &str = "this needs a person's approval, but nobody was asked, since too many \
                        questions of this session are waiting. Try again when some are answered";

tokio::task_local! {
    // A resolver runs on the task of its emission.
    static ATTEMPT: Arc<Attempt>;
}

pub(super) struct Deferred(pub Settings);

#[async_trait]
impl Resolver for Deferred {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        // Without an attempt, nothing would take the provisional approval back.
        let attempt = ATTEMPT.try_with(Arc::clone)?;
        let earlier = (attempt.earlier)
            .get_or_try_init(|| Earlier::find(&attempt.state, &attempt.policy, &attempt.context))
            .await
            .inspect_err(|error| {
                attempt
                    .events
                    .fault(&format!("an approval failed: {error}"))
            })?;
        let by = earlier.reply.as_ref().and_then(|reply| reply.by.as_deref());
        let resolution = match earlier.reply.as_ref().and_then(Reply::rejection) {
            Some(deny) => request.reject(deny.clone()),
            None => attempt.note(earlier, request, &self.0),
        };
        Ok(resolution.by(by.unwrap_or_default()))
    }
}

/// Whether this emission will be denied for a deferred question, whatever else is answered.
pub(super) fn is_held() -> bool {
    let is_held = |attempt: &Arc<Attempt>| {
        let has_yes = attempt.earlier.get().is_some_and(|it| it.reply.is_some());
        let consultations = attempt.consultations.lock();
        consultations.iter().any(|one| !has_yes || !one.was_shown)
    };
    ATTEMPT.try_with(is_held).unwrap_or(false)
}

/// One try of an action, under a policy that defers its questions.
pub(crate) struct Attempt {
    state: State,
    events: Events,
    /// The policy's digest.
    policy: String,
    /// As the agent gave it, before any rewrite.
    context: Context,
    /// Read at the first objection, so an action that meets none costs nothing.
    earlier: OnceCell<Earlier>,
    consultations: Mutex<Vec<Consultation>>,
}

impl Attempt {
    pub fn new(state: &State, events: &Events, policy: &str, context: &Context) -> Self {
        Self {
            state: state.clone(),
            events: events.clone(),
            policy: policy.to_owned(),
            context: context.clone(),
            earlier: OnceCell::new(),
            consultations: Mutex::default(),
        }
    }

    /// Runs `emission`, and denies its action if that rests on an approval which nobody has given.
    pub async fn judge(self, emission: impl Future<Output = Outcome>) -> Outcome {
        let attempt = Arc::new(self);
        let mut outcome = ATTEMPT.scope(Arc::clone(&attempt), emission).await;
        if let Some(earlier) = attempt.earlier.get()
            && let Err(error) = attempt.settle(earlier, &mut outcome).await
        {
            attempt
                .events
                .fault(&format!("an approval failed: {error}"));
            refuse(&mut outcome, NOT_STORED);
        }
        outcome
    }

    /// Notes what the resolver was asked, and gives its provisional approval.
    fn note(
        &self,
        earlier: &Earlier,
        request: &ApprovalRequest,
        settings: &Settings,
    ) -> Resolution {
        let mut objections = Objections::of(request);
        let mut consultations = self.consultations.lock();
        if consultations
            .iter()
            .any(|one| one.objections.are(&objections))
        {
            return request.approve();
        }
        let shown = earlier.shown.iter().find(|shown| shown.are(&objections));
        objections.edit = shown.and_then(|shown| shown.edit.clone());
        // The approver chose the new value with these objections before them.
        let is_edited = consultations
            .iter()
            .any(|one| one.objections.edit.is_some());
        let is_repeated = || (earlier.shown.iter()).any(|it| it.verdicts == objections.verdicts);
        let was_shown = shown.is_some() || (is_edited && is_repeated());
        let resolution = match &objections.edit {
            Some(Edit::Pick(index)) => request.pick(*index),
            Some(Edit::Rewrite(verdict)) => request.approve_with(verdict.clone()),
            None => request.approve(),
        };
        consultations.push(Consultation {
            request: request.clone(),
            settings: settings.clone(),
            objections,
            was_shown,
        });
        resolution
    }

    async fn settle(&self, earlier: &Earlier, outcome: &mut Outcome) -> Result<(), BoxError> {
        let mut consultations = std::mem::take(&mut *self.consultations.lock());
        if earlier.reply.as_ref().and_then(Reply::rejection).is_some() {
            outcome.set_question(&earlier.id);
            return Ok(());
        }
        // Something else denies it for good, so nobody is asked and no yes is spent.
        if !outcome.proceeds() && outcome.target_if_approved().is_none() {
            outcome.void_approval();
            return Ok(());
        }
        if is_partial_answer(&self.context) {
            outcome.defer(None, "a person will be asked once the answer is whole");
            return Ok(());
        }
        if consultations.iter().all(|one| one.was_shown) {
            let edits = consultations
                .iter()
                .filter(|one| one.objections.edit.is_some());
            // An edit whose objection has gone was not applied, and the yes was for the edited action.
            if edits.count() == earlier.edits() {
                if earlier.reply.is_none() {
                    self.defer(outcome, &earlier.id);
                    return Ok(());
                }
                if earlier.use_up(&self.state).await? {
                    outcome.set_question(&earlier.id);
                    return Ok(());
                }
            }
            question::forget_edits(&mut consultations);
        }
        self.ask(earlier, Question::of(consultations)?, outcome)
            .await
    }

    async fn ask(
        &self,
        earlier: &Earlier,
        question: Question,
        outcome: &mut Outcome,
    ) -> Result<(), BoxError> {
        match earlier.replace(&self.state, &question).await? {
            Issued::New => {
                let pending = &question.pending;
                let sent = question.announcers.iter().map(|one| one.start(pending));
                let sent = futures_util::future::join_all(sent);
                tokio::time::timeout(WEBHOOK_WAIT, sent).await.ok();
                self.defer(outcome, &pending.id);
            }
            Issued::ByAnother(id) => self.defer(outcome, &id),
            Issued::TooMany => refuse(outcome, TOO_MANY),
        }
        Ok(())
    }

    fn defer(&self, outcome: &mut Outcome, id: &str) {
        let advice = match self.context.point() {
            Point::PreToolCall => "Try the same call again later, with exactly the same arguments",
            Point::PostToolCall => {
                "The tool has run. Call it again later only if that is safe to repeat"
            }
            _ => "Try the same again later",
        };
        let message = format!("A person has been asked to approve this (question {id}). {advice}.");
        outcome.defer(Some(id), &message);
    }
}

fn refuse(outcome: &mut Outcome, message: &str) {
    outcome.void_approval();
    outcome.overrule(HostError::ApprovalResolverFailed, message);
}

/// A stream's text so far. A retry would be cut elsewhere, so a yes to it could never be used.
fn is_partial_answer(context: &Context) -> bool {
    let reason = || context.target().get("finish_reason")?.as_str();
    context.point() == Point::PostModelCall && reason().as_deref() == Some("incremental")
}
