//! The state store as the rest of the runtime sees it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::policy::{StateConfig, StateUrl};
use crate::state::backend::Backend;
use crate::state::error::StateError;
use crate::state::lease::{Retention, millis};
use crate::state::memory::Memory;
use crate::state::redis::Redis;
use crate::state::space::{Owner, Space, Value};
use crate::state::sqlite::Sqlite;

/// Holds the one counter that [`State::check_writable`] writes.
const PROBE: Owner<'static> = Owner {
    name: "host:probe",
    quota: 1024,
};
const PROBE_TTL: Duration = Duration::from_mins(1);

/// Counts the writes that this process has begun to `session`, and to the others that share its counter.
fn writes(session: &str) -> &'static AtomicU64 {
    static COUNTERS: [AtomicU64; 256] = [const { AtomicU64::new(0) }; 256];
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(session);
    &COUNTERS[hash as usize % COUNTERS.len()]
}

/// The state store of a host. [`Backend`] has the rules that it keeps.
#[derive(Clone)]
pub(crate) struct State {
    backend: Arc<dyn Backend>,
    config: StateConfig,
    retention: Retention,
}

impl State {
    /// With `one_shot` it may block the caller's thread.
    pub fn open(config: &StateConfig, one_shot: bool) -> Result<Self, StateError> {
        let backend: Arc<dyn Backend> = match &config.url {
            StateUrl::Memory => Arc::new(Memory::default()),
            StateUrl::Redis(url) => Arc::new(Redis::open(url, config.ca_file.as_deref())?),
            StateUrl::Sqlite(path) => {
                let retention = Retention::new(config.session_ttl);
                Arc::new(Sqlite::open(path, one_shot, retention)?)
            }
        };
        Ok(Self::over(backend, config))
    }

    pub(super) fn over(backend: Arc<dyn Backend>, config: &StateConfig) -> Self {
        Self {
            backend,
            config: config.clone(),
            retention: Retention::new(config.session_ttl),
        }
    }

    /// The store for `config` after a reload: this one, with what it holds, unless it is another.
    pub fn carried_into(&self, config: &StateConfig) -> Result<Self, StateError> {
        if (&self.config.url, &self.config.ca_file) != (&config.url, &config.ca_file) {
            return Self::open(config, false);
        }
        Ok(Self::over(Arc::clone(&self.backend), config))
    }

    pub fn url(&self) -> &StateUrl {
        &self.config.url
    }

    /// Makes a real write, since nothing else shows that a store is neither full nor locked.
    pub async fn check_writable(&self) -> Result<(), StateError> {
        self.backend.check_in_place()?;
        let count = self.increment(PROBE.global(), "checks", 1, Some(PROBE_TTL));
        count.await.map(drop)
    }

    /// Marks the session as used, so that its values are kept, and returns the `wanted` ones.
    pub async fn resume(
        &self,
        session: &str,
        wanted: &[(Owner<'_>, &str)],
    ) -> Result<Vec<Option<String>>, StateError> {
        self.backend.resume(session, wanted, self.retention).await
    }

    /// A number that stays the same only while this process writes nothing to `session`.
    pub fn local_version(&self, session: &str) -> u64 {
        writes(session).load(Ordering::SeqCst)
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
        writes(space.session).fetch_add(1, Ordering::SeqCst);
        self.backend
            .increment(space, key, by, ttl.map(millis), self.retention)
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
        writes(space.session).fetch_add(1, Ordering::SeqCst);
        self.backend
            .compare_and_swap(space, key, expected, value, ttl.map(millis), self.retention)
            .await
    }

    /// Sets values that do not expire. After an error some of them may be set.
    pub async fn set_all(&self, values: &[Value<'_>]) -> Result<(), StateError> {
        for (space, ..) in values {
            writes(space.session).fetch_add(1, Ordering::SeqCst);
        }
        self.backend.set_all(values, self.retention).await
    }

    pub async fn end_session(&self, session: &str) -> Result<(), StateError> {
        if self.config.keep_after_shutdown {
            Ok(())
        } else {
            self.backend.remove_session(session).await
        }
    }
}
