//! Flags that one event of a session leaves for a later one, which may come in another process.

use std::time::Duration;

use hookcell_core::Outcome;

use super::handle::Session;
use super::values::{Key, SESSIONS};
use crate::approval;
use crate::state::StateError;

/// The state store failed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SessionError(pub(super) StateError);

fn name(key: &str) -> String {
    format!("note:{key}")
}

impl Session {
    /// Sets the note `key`. It stays set until it is taken, or each setter has retracted it.
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn set_note(&self, key: &str) -> Result<(), SessionError> {
        let (policy, name) = (self.policy(), name(key));
        let count = Key(SESSIONS, &name).add(&policy.state, self.id(), 1).await;
        count.map(drop).map_err(SessionError)
    }

    /// Leaves an approval of the objections in `outcome`, for an emission of any session that is
    /// [taking over](crate::taking_over) with this `key`.
    ///
    /// # Errors
    /// If the state store cannot be written.
    #[doc(hidden)]
    pub async fn hand_over(
        &self,
        key: &str,
        outcome: &Outcome,
        lasts: Duration,
    ) -> Result<(), SessionError> {
        let policy = self.policy();
        let written = approval::hand_over(&policy.state, key, outcome, lasts);
        written.await.map_err(SessionError)
    }

    /// Takes back one [`Self::set_note`].
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn retract_note(&self, key: &str) -> Result<(), SessionError> {
        let (policy, name) = (self.policy(), name(key));
        let one_less = |count: Option<&str>| {
            let count = count.and_then(|digits| digits.parse::<u64>().ok());
            Ok(count
                .filter(|count| *count > 1)
                .map(|count| (count - 1).to_string()))
        };
        Key(SESSIONS, &name)
            .update(&policy.state, self.id(), one_less)
            .await
            .map_err(SessionError)
    }

    /// Whether the note `key` is set. It is not afterwards.
    ///
    /// # Errors
    /// If the state store cannot be written, also when there is no note: one may have been refused.
    pub async fn take_note(&self, key: &str) -> Result<bool, SessionError> {
        let (policy, name) = (self.policy(), name(key));
        let note = Key(SESSIONS, &name);
        note.add(&policy.state, self.id(), 0)
            .await
            .map_err(SessionError)?;
        let mut was_set = false;
        let take = |count: Option<&str>| {
            was_set = count.is_some_and(|count| count != "0");
            Ok(None)
        };
        note.update(&policy.state, self.id(), take)
            .await
            .map_err(SessionError)?;
        Ok(was_set)
    }
}
