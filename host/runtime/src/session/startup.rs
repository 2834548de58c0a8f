//! The verdict on a session's start-up, which decides whether its other steps are judged at all.

use std::sync::atomic::{AtomicBool, Ordering};

use hookcell_core::{Context, HostError, Outcome};
use lru::LruCache;
use parking_lot::Mutex;

use super::values::{DENIED, STARTUP};
use crate::state::{MAX_VALUE, State, StateError};

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Startup {
    /// There has been none, or nobody needs to know that it passed.
    Unknown,
    Passed,
    /// It was denied, for this reason. That lasts until another start-up passes.
    Denied(String),
    /// Something broke, or a question is pending. This is the context, in JSON, to judge again before the next step.
    Faulted(String),
}

impl Startup {
    /// `context` is `None` if there was no valid one, and so nothing to judge again.
    pub fn after(outcome: &Outcome, context: Option<&Context>) -> Self {
        let verdict = outcome.verdict();
        let is_fault = verdict.host_error().is_some_and(HostError::is_fault);
        let may_pass = is_fault || outcome.pending_question().is_some();
        match context.map(|context| context.json().text()) {
            _ if outcome.proceeds() => Self::Passed,
            Some(text) if may_pass && text.len() <= MAX_VALUE => Self::Faulted(text.to_owned()),
            _ => Self::Denied(verdict.reason.clone().unwrap_or_default()),
        }
    }

    /// From the values of [`DENIED`] and [`STARTUP`].
    pub fn stored(denied: Option<String>, startup: Option<String>) -> Self {
        match (denied, startup) {
            (Some(reason), _) => Self::Denied(reason),
            (None, Some(text)) if text.is_empty() => Self::Passed,
            (None, Some(text)) => Self::Faulted(text),
            (None, None) => Self::Unknown,
        }
    }

    /// Whether the session's steps cannot simply be judged.
    pub fn blocks(&self) -> bool {
        matches!(self, Self::Denied(_) | Self::Faulted(_))
    }

    /// A deny is written first and removed last, so that a failure in between lets nothing through.
    async fn store(&self, state: &State, session: &str) -> Result<(), StateError> {
        let startup = match self {
            Self::Denied(reason) => {
                DENIED.set(state, session, Some(reason)).await?;
                return STARTUP.set(state, session, None).await;
            }
            Self::Unknown => None,
            Self::Passed => Some(""),
            Self::Faulted(context) => Some(context.as_str()),
        };
        STARTUP.set(state, session, startup).await?;
        DENIED.set(state, session, None).await
    }
}

/// The most verdicts that wait for the store. With the longest contexts they take 256 MiB.
const MAX_UNSAVED: usize = 4096;

/// Writes verdicts to the state store, and keeps those that it refused until it takes them.
pub(super) struct StartupWriter {
    unsaved: Mutex<LruCache<String, Startup>>,
    /// Spares emissions the lock while there are none.
    any_unsaved: AtomicBool,
}

impl StartupWriter {
    pub fn new() -> Self {
        Self {
            unsaved: Mutex::new(LruCache::unbounded()),
            any_unsaved: AtomicBool::new(false),
        }
    }

    pub async fn save(
        &self,
        state: &State,
        session: &str,
        startup: &Startup,
    ) -> Result<(), StateError> {
        let stored = startup.store(state, session).await;
        let mut unsaved = self.unsaved.lock();
        match stored {
            Ok(()) => drop(unsaved.pop(session)),
            Err(_) => drop(unsaved.put(session.to_owned(), startup.clone())),
        }
        if unsaved.len() > MAX_UNSAVED {
            unsaved.pop_lru();
        }
        self.any_unsaved
            .store(!unsaved.is_empty(), Ordering::Release);
        stored
    }

    /// The session's verdict, if the store does not have it yet.
    pub fn unsaved(&self, session: &str) -> Option<Startup> {
        let any = self.any_unsaved.load(Ordering::Acquire);
        any.then(|| self.unsaved.lock().get(session).cloned())
            .flatten()
    }
}
