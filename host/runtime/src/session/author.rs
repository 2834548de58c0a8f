//! Builds and numbers the contexts of one session.

use std::sync::atomic::{AtomicU64, Ordering};

use hookcell_core::{Agent, Point, Step};
use parking_lot::Mutex;

use super::caller::Caller;
use super::memory::Memory;
use super::values::STEPS;
use crate::audit::Handling;
use crate::state::{State, StateError};

/// Where a session's sequence numbers come from.
pub(crate) enum Numbering {
    /// This process.
    Local(AtomicU64),
    /// The state store, so that processes can share them.
    Stored,
    /// This process until the session's first link is written, and then the state store.
    Unlinked(Mutex<Option<Private>>),
}

/// A stored session that no other process can find yet.
#[derive(Default)]
pub(crate) struct Private {
    steps: u64,
    /// What the store held of it when its [`State::local_version`] was this.
    recalled: Option<(u64, Memory)>,
}

impl Numbering {
    /// Runs `work` if the session is still private.
    fn if_private<T>(&self, work: impl FnOnce(&mut Private) -> T) -> Option<T> {
        match self {
            Self::Unlinked(private) => private.lock().as_mut().map(work),
            _ => None,
        }
    }

    /// The count so far, if it is yet to be stored. Later numbers come from the store.
    pub(super) fn take_unsaved(&self) -> Option<u64> {
        match self {
            Self::Unlinked(private) => Some(private.lock().take()?.steps),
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
            stored => stored.if_private(|private| {
                private.steps += 1;
                private.steps - 1
            }),
        };
        match local {
            Some(sequence) => Ok(sequence),
            None => Ok(STEPS.add(state, self.id, 1).await?.cast_unsigned() - 1),
        }
    }

    /// A private session is read again only after this process has written to it.
    pub async fn recall(self, state: &State) -> Result<Memory, StateError> {
        let look = |it: &mut Private| (state.local_version(self.id), it.recalled.clone());
        match self.numbering.if_private(look) {
            None => Memory::read(state, self.id).await,
            Some((version, Some((then, memory)))) if then == version => Ok(memory),
            Some((version, _)) => {
                let memory = Memory::read(state, self.id).await?;
                let recalled = Some((version, memory.clone()));
                self.numbering.if_private(|it| it.recalled = recalled);
                Ok(memory)
            }
        }
    }

    /// Whether another process may need to know that the start-up has passed. `matters` says whether
    /// any interceptor acts there.
    pub fn remembers_a_pass(self, matters: bool) -> bool {
        self.startup.is_some() || (matters && !matches!(self.numbering, Numbering::Local(_)))
    }
}
