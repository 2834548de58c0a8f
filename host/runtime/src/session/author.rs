//! Builds and numbers the contexts of one session.

use std::sync::atomic::{AtomicU64, Ordering};

use hookcell_core::{Agent, Point, Step};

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
        match self.numbering {
            Numbering::Local(steps) => Ok(steps.fetch_add(1, Ordering::Relaxed)),
            Numbering::Stored => Ok(STEPS.add(state, self.id, 1).await?.cast_unsigned() - 1),
        }
    }

    /// Whether another process may need to know that the start-up has passed.
    pub fn remembers_a_pass(self) -> bool {
        self.startup.is_some() || matches!(self.numbering, Numbering::Stored)
    }
}
