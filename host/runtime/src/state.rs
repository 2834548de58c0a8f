//! What outlasts a store: interceptors' values, and the host's own.

mod memory;
mod redis;
mod sqlite;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use crate::files::MIB;
use crate::policy::{StateConfig, StateUrl};

/// The longest key and value of an interceptor. State is for counters and marks, not for payload.
pub(crate) const MAX_KEY: usize = 1024;
pub(crate) const MAX_VALUE: usize = 64 * 1024;

/// What keeping an entry costs beside its text, so that a flood of tiny ones meets the quota too.
const ENTRY_OVERHEAD: usize = 128;

#[derive(Debug, thiserror::Error)]
pub(crate) enum StateError {
    #[error("the state quota is used up")]
    Full,
    #[error("the value is no counter, or the sum overflows")]
    NotACounter,
    #[error("the state store cannot be used: {0}")]
    Unavailable(String),
}

impl StateError {
    pub fn unavailable(cause: impl fmt::Display) -> Self {
        Self::Unavailable(cause.to_string())
    }
}

/// Whose values these are, and how many bytes they may take over all sessions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owner<'a> {
    pub name: &'a str,
    pub quota: usize,
}

impl<'a> Owner<'a> {
    /// Room for a million labelled sessions.
    pub const LABELS: Owner<'static> = Owner {
        name: "host:labels",
        quota: 256 * MIB,
    };

    /// The name under which an interceptor's values are kept. It is never one of the host's.
    pub fn name_of(interceptor: &str) -> String {
        format!("interceptor:{interceptor}")
    }

    pub fn session(self, session: &'a str) -> Space<'a> {
        Space {
            owner: self,
            session,
        }
    }

    pub fn global(self) -> Space<'a> {
        self.session("")
    }
}

/// A set of keys: one owner's, in one session.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space<'a> {
    pub owner: Owner<'a>,
    /// Empty for the global scope, which no session's id is.
    pub session: &'a str,
}

impl Space<'_> {
    /// What an entry counts against the quota.
    fn cost(&self, key: &str, value: &str) -> usize {
        ENTRY_OVERHEAD + self.session.len() + key.len() + value.len()
    }
}

/// A back end. Each method is atomic, an expired entry is absent, and a write that would take an
/// owner over its quota fails with [`StateError::Full`] and evicts nothing.
#[async_trait]
trait Backend: Send + Sync {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError>;

    /// `ttl` applies only if this makes the entry.
    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<Duration>,
    ) -> Result<i64, StateError>;

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError>;

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError>;

    /// Removes every owner's entries in the session.
    async fn remove_session(&self, session: &str) -> Result<(), StateError>;
}

fn add(counter: Option<&str>, by: i64) -> Result<i64, StateError> {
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

/// The state store of a host.
#[derive(Clone)]
pub(crate) struct State {
    backend: Arc<dyn Backend>,
    config: StateConfig,
}

impl State {
    /// With `one_shot` it may block the caller's thread.
    pub fn open(config: &StateConfig, one_shot: bool) -> Result<Self, StateError> {
        let backend: Arc<dyn Backend> = match &config.url {
            StateUrl::Memory => Arc::new(memory::Memory::default()),
            StateUrl::Redis(url) => Arc::new(redis::Redis::open(url)?),
            StateUrl::Sqlite(path) => Arc::new(sqlite::Sqlite::open(path, one_shot)?),
        };
        Ok(Self {
            backend,
            config: config.clone(),
        })
    }

    /// The store for `config` after a reload: this one, with what it holds, unless the URL changed.
    pub fn carried_into(&self, config: &StateConfig) -> Result<Self, StateError> {
        if self.config.url != config.url {
            return Self::open(config, false);
        }
        Ok(Self {
            backend: Arc::clone(&self.backend),
            config: config.clone(),
        })
    }

    /// The values that an emission needs of its session.
    pub async fn resume(
        &self,
        session: &str,
        wanted: &[(Owner<'_>, &str)],
    ) -> Result<Vec<Option<String>>, StateError> {
        let mut values = Vec::with_capacity(wanted.len());
        for (owner, key) in wanted {
            values.push(self.get(owner.session(session), key).await?);
        }
        Ok(values)
    }

    pub async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        self.backend.keys(space).await
    }

    pub async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        self.backend.get(space, key).await
    }

    pub async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<Duration>,
    ) -> Result<i64, StateError> {
        self.backend
            .increment(space, key, by, self.lifetime(space, ttl))
            .await
    }

    pub async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError> {
        self.backend
            .compare_and_swap(space, key, expected, value, self.lifetime(space, ttl))
            .await
    }

    pub async fn end_session(&self, session: &str) -> Result<(), StateError> {
        if self.config.keep_after_shutdown {
            Ok(())
        } else {
            self.backend.remove_session(session).await
        }
    }

    /// A session's entries always expire. A lifetime beyond a century is none, so no clock overflows.
    fn lifetime(&self, space: Space<'_>, ttl: Option<Duration>) -> Option<Duration> {
        let longest = (!space.session.is_empty()).then_some(self.config.session_ttl);
        ttl.into_iter()
            .chain(longest)
            .min()
            .filter(|ttl| *ttl < Duration::from_hours(100 * 365 * 24))
    }
}
