//! Emits a step, and tells the audit log what the gateway does with the outcome.

use futures_util::FutureExt;
use hookcell::audit::{Action, Handling};
use hookcell::{HostError, Json, Outcome, Point, ResolvedBy, Session, Step};
use serde::{Deserialize, Serialize};

use crate::gateway::Refusal;
use crate::rewrite::Rewrite;

/// Why a step does not go ahead.
pub struct Stop {
    /// Ends a sentence about the step, as in "blocked by rules (no_wires)".
    pub why: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// An interceptor denied it, and nobody lifted that.
    Policy,
    /// A person was asked, and said no.
    Person,
    /// Something broke or a question is pending, so it may pass the next time.
    Fault,
    /// The gateway cannot judge such a thing.
    Unsupported,
}

impl Stop {
    pub fn is_by_policy(&self) -> bool {
        matches!(self.cause, Cause::Policy | Cause::Person)
    }
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        match stop.cause {
            Cause::Unsupported => Self::unsupported(stop.why),
            _ => Self::denied(stop.why),
        }
    }
}

/// Emits `step`. If it is rewritten, `read` makes of the new target what the request needs, or gives
/// `None` if the request has no place for it. That comes back with the transforms' messages.
pub async fn emit<T>(
    session: &Session,
    step: Step,
    read: impl Fn(&Json) -> Option<T> + Sync,
) -> Result<Option<(T, Vec<String>)>, Stop> {
    let action = |outcome: &Outcome| match Rewrite::of(outcome) {
        Some(rewrite) if read(&rewrite.target).is_some() => Action::Rewrote,
        Some(rewrite) if !rewrite.is_best_effort => stopped(outcome),
        _ => unchanged(outcome),
    };
    // Boxed, since the emission's future is large, and too deeply nested for the compiler to wrap.
    let outcome = session
        .emit_with(step, Handling::new(&action))
        .boxed()
        .await;
    if !outcome.proceeds() {
        let cause = cause_of(&outcome);
        let why = outcome
            .into_target()
            .err()
            .map(|blocked| blocked.to_string());
        let why = why.unwrap_or_default();
        return Err(Stop { why, cause });
    }
    let Some(rewrite) = Rewrite::of(&outcome) else {
        return Ok(None);
    };
    match read(&rewrite.target) {
        Some(read) => Ok(Some((read, rewrite.messages))),
        None if rewrite.is_best_effort => Ok(None),
        None => Err(Stop {
            why: "blocked, since an interceptor changed its shape: the gateway can rewrite the \
                  texts of a request, but cannot add or remove any"
                .to_owned(),
            cause: Cause::Policy,
        }),
    }
}

/// Records that something cannot be judged. It passes only if the policy blocks nothing. `why` must
/// quote no payload.
pub async fn refuse(session: &Session, point: Point, why: &str) -> Result<(), Stop> {
    let outcome = session
        .refuse(point, why, Handling::new(&unchanged))
        .boxed()
        .await;
    outcome.proceeds().then_some(()).ok_or_else(|| Stop {
        why: why.to_owned(),
        cause: Cause::Unsupported,
    })
}

fn unchanged(outcome: &Outcome) -> Action {
    match outcome.proceeds() {
        true => Action::Passed,
        false => stopped(outcome),
    }
}

fn stopped(outcome: &Outcome) -> Action {
    match outcome.record().interception_point {
        Point::PostToolCall => Action::Withheld,
        _ => Action::Blocked,
    }
}

fn cause_of(outcome: &Outcome) -> Cause {
    if outcome.pending_question().is_some() {
        return Cause::Fault;
    }
    let is_fault = outcome
        .verdict()
        .host_error()
        .is_some_and(HostError::is_fault);
    let was_asked = outcome.record().resolved_by == Some(ResolvedBy::Rejection);
    match (is_fault, was_asked) {
        (false, true) => Cause::Person,
        (true, false) => Cause::Fault,
        // With a fault, the question got no answer, and the interceptor's deny stands.
        _ => Cause::Policy,
    }
}
