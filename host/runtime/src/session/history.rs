//! What an adapter keeps about earlier turns, where its client sends them again and again.

use super::handle::Session;
use super::links;
use super::notes::SessionError;
use super::values::{Key, STEPS};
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

    /// Sets keys of the session's history, in order, to values of at most 64 KiB. With `link`, that
    /// name then [leads](crate::Host::link) to this session. `false` if some values found no room.
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn write_history(
        &self,
        values: &[(String, &str)],
        link: Option<&str>,
    ) -> Result<bool, SessionError> {
        let (policy, space) = (self.policy(), HISTORY.session(self.id()));
        let steps = link.and_then(|_| self.numbering().take_unsaved());
        let (steps, holder) = (steps.map(|it| it.to_string()), link.map(links::holder));
        // The count comes first, since whoever follows the link goes on from it.
        let mut all = Vec::from_iter(steps.iter().map(|steps| STEPS.with(self.id(), steps)));
        all.extend(holder.iter().map(|it| links::TARGET.with(it, self.id())));
        let linking = all.len();
        all.extend(values.iter().map(|(key, value)| (space, &**key, *value)));
        let written = match policy.state.set_all(&all).await {
            // A full history must not cost the session its link.
            Err(StateError::Full) => policy.state.set_all(&all[..linking]).await.map(|()| false),
            other => other.map(|()| true),
        };
        written.map_err(SessionError)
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
