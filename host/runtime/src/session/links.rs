//! Names by which a later request, in any process, can find a session.

use super::notes::SessionError;
use super::values::{Key, SESSIONS};
use crate::host::Host;

/// The id of the session that a link leads to.
const TARGET: Key<'static> = Key(SESSIONS, "link");

/// Each link is stored as a session of its own, so it expires as sessions do.
fn holder(name: &str) -> String {
    format!("link:{name}")
}

impl Host {
    /// The id of the session that `name` leads to.
    ///
    /// # Errors
    /// If the state store cannot be read.
    #[doc(hidden)]
    pub async fn link(&self, name: &str) -> Result<Option<String>, SessionError> {
        let (policy, holder) = (self.0.current.get(), holder(name));
        let target = policy.state.get(TARGET.0.session(&holder), TARGET.1).await;
        Ok(target.map_err(SessionError)?.as_deref().map(str::to_owned))
    }

    /// Makes `name` lead to `session`, or nowhere, and returns where it led. Of callers that take
    /// one link at the same time, only one gets it.
    ///
    /// # Errors
    /// If the state store cannot be written.
    #[doc(hidden)]
    pub async fn replace_link(
        &self,
        name: &str,
        session: Option<&str>,
    ) -> Result<Option<String>, SessionError> {
        let (policy, mut before) = (self.0.current.get(), None);
        let replace = |old: Option<&str>| {
            before = old.map(str::to_owned);
            Ok(session.map(str::to_owned))
        };
        let holder = holder(name);
        let replaced = TARGET.update(&policy.state, &holder, replace).await;
        replaced.map(|()| before).map_err(SessionError)
    }
}
