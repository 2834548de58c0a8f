//! What an adapter keeps about earlier turns, where its client sends them again and again.

use super::handle::Session;
use super::notes::SessionError;
use super::values::Key;
use crate::files::MIB;
use crate::state::{Owner, StateError};

/// Room for about 25,000 messages. It is apart from the session's other values, so that a long
/// conversation cannot crowd those out.
const HISTORY: Owner<'static> = Owner {
    name: "host:history",
    quota: 8 * MIB,
};

#[doc(hidden)]
impl Session {
    /// The digest of the policy in force.
    pub fn policy_digest(&self) -> String {
        self.policy().digest.clone()
    }

    /// The values of `keys` in the session's history, in order. It takes one read of the store.
    ///
    /// # Errors
    /// If the state store cannot be read.
    pub async fn read_history(&self, keys: &[String]) -> Result<Vec<Option<String>>, SessionError> {
        let wanted = Vec::from_iter(keys.iter().map(|key| (HISTORY, key.as_str())));
        let policy = self.policy();
        let values = policy.state.resume(self.id(), &wanted).await;
        values.map_err(SessionError)
    }

    /// Sets a value of at most 64 KiB in the session's history. `false` if there is no room for it.
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn write_history(&self, key: &str, value: &str) -> Result<bool, SessionError> {
        let (policy, space) = (self.policy(), HISTORY.session(self.id()));
        let state = &policy.state;
        // Most keys are new, and for those this saves a read.
        let added = state.compare_and_swap(space, key, None, Some(value), None);
        let written = match added.await {
            Ok(false) => Key(HISTORY, key).set(state, self.id(), Some(value)).await,
            other => other.map(drop),
        };
        match written {
            Err(StateError::Full) => Ok(false),
            other => other.map(|()| true).map_err(SessionError),
        }
    }

    /// Removes the keys of the session's history that `keep` does not accept.
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn prune_history(&self, keep: impl Fn(&str) -> bool) -> Result<(), SessionError> {
        let policy = self.policy();
        let keys = policy.state.keys(HISTORY.session(self.id())).await;
        for key in keys.map_err(SessionError)? {
            if !keep(&key) {
                let removed = Key(HISTORY, &key).set(&policy.state, self.id(), None);
                removed.await.map_err(SessionError)?;
            }
        }
        Ok(())
    }
}
