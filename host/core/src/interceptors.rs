//! The interceptors at one point, as composition sees them (§6.3).

use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host_error::CONTROL_FAILED;
use crate::{Context, HostError, Mode, Verdict, watched};

/// What an interceptor's failure counts as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// A deny.
    #[default]
    Deny,
    /// An allow, with a warning and a notice to the user.
    Continue,
}

/// How an interceptor failed to give a verdict. The texts are fixed, so that no payload can reach
/// a record through them. Each follows the interceptor's name, as in "pii ran out of memory".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It trapped, broke a limit or returned an error.
    Failed(&'static str),
    /// It overran its deadline.
    Timeout,
    /// What it returned is no verdict.
    Invalid(&'static str),
    /// The host stopped it. This denies even under [`OnError::Continue`].
    Cancelled,
}

/// The end of one call to an interceptor.
#[derive(Debug)]
pub struct Reply {
    /// Its verdict, not yet checked.
    pub result: Result<Verdict, Failure>,
    /// When it began. `None` if the interceptor was not called.
    pub started: Option<Instant>,
    /// How long it took.
    pub elapsed: Duration,
}

/// The interceptors bound at one point, in order. It runs them; it never combines their verdicts.
pub trait InterceptorSet: Sync {
    /// How many there are.
    fn count(&self) -> usize;

    /// The name of one, and what its failure counts as.
    fn name_and_on_error(&self, index: usize) -> (&Arc<str>, OnError);

    /// Whether the verdicts of one are acted on.
    fn mode(&self, _index: usize) -> Mode {
        Mode::Enforce
    }

    /// Calls one.
    fn ask(&self, index: usize, context: &Context) -> impl Future<Output = Reply> + Send;

    /// Calls them all, on any schedule, and returns their replies in order.
    fn ask_all(&self, context: &Context) -> impl Future<Output = Vec<Reply>> + Send;
}

/// What one interceptor counts as having said.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The interceptor's name.
    pub name: Arc<str>,
    /// Its verdict, or the one that the host put in place of a failure.
    pub verdict: Verdict,
    /// The failure that `on_error = "continue"` turned into this allow.
    pub substituted_for: Option<HostError>,
    /// What it really said, if it only watches. `verdict` is then an allow.
    pub watched: Option<Box<Verdict>>,
    /// When its call began. `None` if it was not called, as when it is bound to other tools.
    pub started: Option<Instant>,
    /// How long it took.
    pub elapsed: Duration,
}

impl Answer {
    pub(crate) fn of(interceptors: &impl InterceptorSet, index: usize, reply: Reply) -> Self {
        let (name, on_error) = interceptors.name_and_on_error(index);
        Self::new(name, interceptors.mode(index), on_error, reply)
    }

    /// Checks an interceptor's reply, and applies its mode and its failure posture.
    #[doc(hidden)]
    pub fn new(name: &str, mode: Mode, on_error: OnError, reply: Reply) -> Self {
        if mode == Mode::Enforce {
            return Self::enforced(name, on_error, reply);
        }
        // Not `on_error`: the failure of a control that nobody relies on needs no notice to the user.
        let real = Self::enforced(name, OnError::Deny, reply);
        Self {
            verdict: watched::stand_in(name, &real.verdict),
            watched: Some(Box::new(real.verdict)),
            ..real
        }
    }

    fn enforced(name: &str, on_error: OnError, reply: Reply) -> Self {
        let answer = |verdict, substituted_for| Self {
            // A copy, since threads would contend for a shared count.
            name: name.into(),
            verdict,
            substituted_for,
            watched: None,
            started: reply.started,
            elapsed: reply.elapsed,
        };
        let cancelled = matches!(reply.result, Err(Failure::Cancelled));
        let (error, what) = match reply.result {
            Ok(verdict) => match verdict.check() {
                Ok(()) => return answer(verdict, None),
                Err(fault) => fault,
            },
            Err(Failure::Failed(what)) => (HostError::InterceptorFailed, what),
            Err(Failure::Timeout) => (HostError::InterceptorTimeout, "did not answer in time"),
            Err(Failure::Invalid(what)) => (HostError::VerdictInvalid, what),
            Err(Failure::Cancelled) => (HostError::InterceptorFailed, "was cancelled"),
        };
        let about_a_transform = matches!(
            error,
            HostError::TransformInvalid | HostError::TransformTargetForbidden
        );
        if on_error == OnError::Continue && !about_a_transform && !cancelled {
            let notice = format!("{name}: {error}; host continued");
            answer(
                Verdict::allow().with_warning(CONTROL_FAILED, notice),
                Some(error),
            )
        } else {
            answer(Verdict::from_host(error, format!("{name} {what}")), None)
        }
    }
}
