//! How far a session has come.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::policy::MIB;
use crate::state::{Owner, State, StateError};

/// Room for a million sessions.
const SESSIONS: Owner<'static> = Owner {
    name: "host:sessions",
    quota: 256 * MIB,
};
const STEPS: &str = "steps";
const DENIED: &str = "denied";

#[derive(Debug)]
pub(crate) enum Progress {
    Local {
        steps: AtomicU64,
        denied: AtomicBool,
    },
    Stored,
}

impl Progress {
    pub fn local() -> Self {
        Self::Local {
            steps: AtomicU64::new(0),
            denied: AtomicBool::new(false),
        }
    }

    /// Takes the next sequence number, and says whether the session was denied at start-up.
    pub(super) async fn advance(&self, state: &State, id: &str) -> Result<(u64, bool), StateError> {
        match self {
            Self::Local { steps, denied } => Ok((
                steps.fetch_add(1, Ordering::Relaxed),
                denied.load(Ordering::Acquire),
            )),
            Self::Stored => {
                let steps = state
                    .increment(SESSIONS.session(id), STEPS, 1, None)
                    .await?;
                let denied = state.get(SESSIONS.session(id), DENIED).await?.is_some();
                Ok((steps.cast_unsigned() - 1, denied))
            }
        }
    }

    pub(super) async fn set_denied(
        &self,
        state: &State,
        id: &str,
        now: bool,
    ) -> Result<(), StateError> {
        match self {
            Self::Local { denied, .. } => denied.store(now, Ordering::Release),
            Self::Stored => {
                let mark = |set: bool| set.then_some("");
                state
                    .compare_and_swap(SESSIONS.session(id), DENIED, mark(!now), mark(now), None)
                    .await?;
            }
        }
        Ok(())
    }
}
