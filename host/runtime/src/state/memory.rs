//! State in this process's memory.

mod ledger;
mod table;

use std::time::Instant;

use async_trait::async_trait;
use parking_lot::RwLock;

use crate::state::backend::{Backend, add};
use crate::state::error::StateError;
use crate::state::lease::{Retention, millis};
use crate::state::memory::table::Table;
use crate::state::space::{Owner, Space};

pub(super) struct Memory(RwLock<Timed>);

struct Timed {
    table: Table,
    /// The table's times count from here, so that setting the system's clock changes nothing.
    origin: Instant,
}

impl Timed {
    fn now(&self) -> i64 {
        millis(self.origin.elapsed())
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self(RwLock::new(Timed {
            table: Table::default(),
            origin: Instant::now(),
        }))
    }
}

impl Memory {
    fn write<T>(
        &self,
        session: &str,
        retention: Retention,
        change: impl FnOnce(&mut Table, i64) -> T,
    ) -> T {
        let mut locked = self.0.write();
        let now = locked.now();
        locked.table.touch(session, retention, now);
        change(&mut locked.table, now)
    }

    #[cfg(test)]
    pub fn pass_time(&self, time: std::time::Duration) {
        self.0.write().origin -= time;
    }

    #[cfg(test)]
    pub fn records(&self) -> usize {
        self.0.read().table.len()
    }
}

#[async_trait]
impl Backend for Memory {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        let locked = self.0.read();
        let value = locked.table.get(space, key, locked.now());
        Ok(value.map(|value| value.text.clone()))
    }

    async fn resume(
        &self,
        session: &str,
        wanted: &[(Owner<'_>, &str)],
        retention: Retention,
    ) -> Result<Vec<Option<String>>, StateError> {
        let read = |table: &Table, now| {
            let values = wanted
                .iter()
                .map(|(owner, key)| table.get(owner.session(session), key, now));
            values.map(|value| Some(value?.text.clone())).collect()
        };
        // Every emission comes here, so the write lock is taken only to renew a lease.
        {
            let locked = self.0.read();
            let Some(lease) = locked.table.lease(session) else {
                return Ok(vec![None; wanted.len()]);
            };
            let now = locked.now();
            if retention.is_fresh(lease, now) {
                return Ok(read(&locked.table, now));
            }
        }
        Ok(self.write(session, retention, |table, now| read(table, now)))
    }

    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<i64, StateError> {
        self.write(space.session, retention, |table, now| {
            let current = table.get(space, key, now);
            let sum = add(current.map(|value| value.text.as_str()), by)?;
            let expires = current.map_or(ttl.map(|ttl| now + ttl), |value| value.expires);
            table.put(space, key, sum.to_string(), expires, retention, now)?;
            Ok(sum)
        })
    }

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<bool, StateError> {
        self.write(space.session, retention, |table, now| {
            if table.get(space, key, now).map(|value| value.text.as_str()) != expected {
                return Ok(false);
            }
            let expires = ttl.map(|ttl| now + ttl);
            match value {
                Some(value) => table.put(space, key, value.to_owned(), expires, retention, now)?,
                None => table.remove(space, key),
            }
            Ok(true)
        })
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        let locked = self.0.read();
        Ok(locked.table.keys(space, locked.now()))
    }

    async fn remove_session(&self, session: &str) -> Result<(), StateError> {
        self.0.write().table.clear(session, None);
        Ok(())
    }
}
