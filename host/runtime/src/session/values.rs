//! What the host keeps in the state store for each session.

use crate::files::MIB;
use crate::state::{MAX_VALUE, Owner, State, StateError, Value};

/// Everything but the labels. The total over all sessions comes to 256 MiB.
pub(super) const SESSIONS: Owner<'static> = Owner {
    name: "host:sessions",
    quota: 4 * MIB,
};

/// One value of a session.
#[derive(Clone, Copy)]
pub(super) struct Key<'a>(pub Owner<'a>, pub &'a str);

/// The labels, as a JSON list.
pub(super) const LABELS: Key<'static> = Key(Owner::LABELS, "labels");
/// The labels of calls that a person may yet let through.
pub(super) const HELD_LABELS: Key<'static> = Key(Owner::LABELS, "held");
/// How many steps have been numbered.
pub(super) const STEPS: Key<'static> = Key(SESSIONS, "steps");
/// The reason for which the start-up was denied.
pub(super) const DENIED: Key<'static> = Key(SESSIONS, "denied");
/// Empty once the start-up has passed. After a fault it holds the context to judge again.
pub(super) const STARTUP: Key<'static> = Key(SESSIONS, "startup");
/// The project's root directory.
pub(super) const PROJECT: Key<'static> = Key(SESSIONS, "project");

impl<'a> Key<'a> {
    /// This key with a value, for [`State::set_all`].
    pub fn with(self, session: &'a str, value: &'a str) -> Value<'a> {
        (self.0.session(session), self.1, value)
    }

    /// Replaces the value with what `change` makes of it. `None` stands for no value.
    pub async fn update(
        self,
        state: &State,
        session: &str,
        mut change: impl FnMut(Option<&str>) -> Result<Option<String>, StateError>,
    ) -> Result<(), StateError> {
        let (space, key) = (self.0.session(session), self.1);
        // A swap fails only when another emission's has succeeded, so this cannot go on for ever.
        loop {
            let old = state.get(space, key).await?;
            let new = change(old.as_deref())?;
            if new.as_ref().is_some_and(|value| value.len() > MAX_VALUE) {
                return Err(StateError::Full);
            }
            if new == old
                || state
                    .compare_and_swap(space, key, old.as_deref(), new.as_deref(), None)
                    .await?
            {
                return Ok(());
            }
        }
    }

    pub async fn set(
        self,
        state: &State,
        session: &str,
        value: Option<&str>,
    ) -> Result<(), StateError> {
        self.update(state, session, |_| Ok(value.map(str::to_owned)))
            .await
    }

    /// Adds to a counter, and returns the sum.
    pub async fn add(self, state: &State, session: &str, by: i64) -> Result<i64, StateError> {
        state
            .increment(self.0.session(session), self.1, by, None)
            .await
    }
}
