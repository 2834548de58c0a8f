//! Builds and numbers the contexts of one session.

use std::sync::atomic::{AtomicU64, Ordering};

use hookcell_core::{Agent, Point, Step};
use parking_lot::Mutex;

use super::caller::Caller;
use super::values::STEPS;
use crate::audit::Handling;
use crate::state::{State, StateError};

/// Where a session's sequence numbers come from.
#[derive(Debug)]
pub(crate) enum Numbering {
    /// This process.
    Local(AtomicU64),
    /// The state store, so that processes can share them.
    Stored,
    /// This process until the session's first link is written, and then the state store. No other
    /// process can find the session before that.
    Unlinked(Mutex<Option<u64>>),
}

impl Numbering {
    /// The count so far, if it is yet to be stored. Later numbers come from the store.
    pub(super) fn take_unsaved(&self) -> Option<u64> {
        match self {
            Self::Unlinked(steps) => steps.lock().take(),
            _ => None,
        }
    }
}

/// Whose steps these are.
#[derive(Clone, Copy)]
pub(super) struct Author<'a> {
    pub agent: &'a Agent,
    pub id: &'a str,
    pub numbering: &'a Numbering,
    pub caller: Option<&'a Caller>,
    /// The start-up to judge first, if the session has no verdict on one.
    pub startup: Option<&'a Step>,
    /// What the caller says of its step, which is at this point. It does not hold for `startup`.
    pub handling: Option<(Point, Handling<'a>)>,
}

impl Author<'_> {
    pub async fn next_sequence(self, state: &State) -> Result<u64, StateError> {
        let local = match self.numbering {
            Numbering::Local(steps) => Some(steps.fetch_add(1, Ordering::Relaxed)),
            Numbering::Stored => None,
            Numbering::Unlinked(steps) => {
                (steps.lock().as_mut()).map(|it| std::mem::replace(it, *it + 1))
            }
        };
        match local {
            Some(sequence) => Ok(sequence),
            None => Ok(STEPS.add(state, self.id, 1).await?.cast_unsigned() - 1),
        }
    }

    /// Whether another process may need to know that the start-up has passed. `matters` says whether
    /// any interceptor acts there.
    pub fn remembers_a_pass(self, matters: bool) -> bool {
        self.startup.is_some() || (matters && !matches!(self.numbering, Numbering::Local(_)))
    }
}
