//! What each kind of store must do.

use async_trait::async_trait;

use crate::state::error::StateError;
use crate::state::lease::Retention;
use crate::state::space::{Owner, Space, Value};

/// A back end. Each method but `set_all` is atomic, and a `ttl` is in milliseconds.
///
/// - A value is absent once it has expired, or its session's lease has ended. Later writes, to any
///   session, remove it.
/// - A write renews the lease of its session. A session with no value has none, and takes no room.
/// - A write that would take a space over its owner's quota fails with [`StateError::Full`].
/// - A write that would take an owner over its total first removes that owner's values from the
///   sessions that have been idle longest. It fails rather than touch a session that is live.
/// - A write that needs no more room than it frees always succeeds.
#[async_trait]
pub(super) trait Backend: Send + Sync {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError>;

    /// Renews the session's lease, and returns the `wanted` values in order.
    async fn resume(
        &self,
        session: &str,
        wanted: &[(Owner<'_>, &str)],
        retention: Retention,
    ) -> Result<Vec<Option<String>>, StateError>;

    /// `ttl` applies only if this makes the entry.
    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<i64, StateError>;

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<bool, StateError>;

    /// Sets values that do not expire, in order. After an error some of them may be set.
    async fn set_all(&self, values: &[Value<'_>], retention: Retention) -> Result<(), StateError> {
        for &(space, key, value) in values {
            // Most keys are new. A swap fails again only when another writer's has succeeded.
            let mut old = None;
            while !self
                .compare_and_swap(space, key, old.as_deref(), Some(value), None, retention)
                .await?
            {
                old = self.get(space, key).await?;
            }
        }
        Ok(())
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError>;

    /// Removes every owner's entries in the session.
    async fn remove_session(&self, session: &str) -> Result<(), StateError>;

    /// Fails if writes would succeed, but go where no other process will find them.
    fn check_in_place(&self) -> Result<(), StateError> {
        Ok(())
    }
}

pub(super) fn add(counter: Option<&str>, by: i64) -> Result<i64, StateError> {
    // As in Redis, `+1` and `01` are no counters.
    let read = |text: &str| {
        text.parse()
            .ok()
            .filter(|number: &i64| number.to_string() == text)
    };
    let current = counter.map_or(Some(0), read);
    current
        .and_then(|current| current.checked_add(by))
        .ok_or(StateError::NotACounter)
}
