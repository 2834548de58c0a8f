//! Names by which a later request, in any process, can find a session.

use super::notes::SessionError;
use super::pipeline::Pipeline;
use super::values::{Key, SESSIONS};

/// The id of the session that a link leads to.
pub(super) const TARGET: Key<'static> = Key(SESSIONS, "link");

/// Each link is stored as a session of its own, so it expires as sessions do.
pub(super) fn holder(name: &str) -> String {
    format!("link:{name}")
}

impl Pipeline {
    pub async fn link(&self, name: &str) -> Result<Option<String>, SessionError> {
        let (policy, holder) = (self.current.get(), holder(name));
        let target = policy.state.get(TARGET.0.session(&holder), TARGET.1).await;
        Ok(target.map_err(SessionError)?.as_deref().map(str::to_owned))
    }

    pub async fn replace_link(
        &self,
        name: &str,
        session: Option<&str>,
    ) -> Result<Option<String>, SessionError> {
        let (policy, mut before) = (self.current.get(), None);
        let replace = |old: Option<&str>| {
            before = old.map(str::to_owned);
            Ok(session.map(str::to_owned))
        };
        let holder = holder(name);
        let replaced = TARGET.update(&policy.state, &holder, replace).await;
        replaced.map(|()| before).map_err(SessionError)
    }
}
