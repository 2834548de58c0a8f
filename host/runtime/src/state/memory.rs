//! State in this process's memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::RwLock;

use super::{Backend, Space, StateError, add};

/// Session, owner and key: in that order, so that a session's entries lie together.
type Address = Arc<[Box<str>; 3]>;

#[derive(Default)]
pub(super) struct Memory(RwLock<Table>);

#[derive(Default)]
struct Table {
    entries: BTreeMap<Address, Entry>,
    expiries: BTreeSet<(Instant, Address)>,
    used: HashMap<Box<str>, usize>,
}

struct Entry {
    value: String,
    expires: Option<Instant>,
    cost: usize,
}

fn address(space: Space<'_>, key: &str) -> [Box<str>; 3] {
    [space.session.into(), space.owner.name.into(), key.into()]
}

impl Table {
    fn live(&self, space: Space<'_>, key: &str) -> Option<&Entry> {
        if self.entries.is_empty() {
            return None;
        }
        let entry = self.entries.get(&address(space, key))?;
        entry
            .expires
            .is_none_or(|at| at > Instant::now())
            .then_some(entry)
    }

    fn session(&self, session: &str) -> impl Iterator<Item = &Address> {
        let first: Address = Arc::new([session.into(), "".into(), "".into()]);
        self.entries
            .range(first..)
            .map(|(address, _)| address)
            .take_while(move |address| *address[0] == *session)
    }

    fn remove(&mut self, address: &[Box<str>; 3]) {
        if let Some((address, entry)) = self.entries.remove_entry(address) {
            *self
                .used
                .get_mut(&address[1])
                .expect("counted when it was put") -= entry.cost;
            if let Some(at) = entry.expires {
                self.expiries.remove(&(at, address));
            }
        }
    }

    fn put(
        &mut self,
        space: Space<'_>,
        key: &str,
        value: String,
        expires: Option<Instant>,
    ) -> Result<(), StateError> {
        let now = Instant::now();
        while let Some((_, expired)) = self.expiries.first().filter(|(at, _)| *at <= now).cloned() {
            self.remove(&expired);
        }
        let (address, cost) = (Arc::new(address(space, key)), space.cost(key, &value));
        let replaced = self.entries.get(&address).map_or(0, |old| old.cost);
        let used = self.used.entry(address[1].clone()).or_default();
        if cost > replaced && *used - replaced + cost > space.owner.quota {
            return Err(StateError::Full);
        }
        *used += cost;
        self.remove(&address);
        self.expiries
            .extend(expires.map(|at| (at, Arc::clone(&address))));
        self.entries.insert(
            address,
            Entry {
                value,
                expires,
                cost,
            },
        );
        Ok(())
    }
}

#[async_trait]
impl Backend for Memory {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        Ok(self
            .0
            .read()
            .live(space, key)
            .map(|entry| entry.value.clone()))
    }

    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<Duration>,
    ) -> Result<i64, StateError> {
        let mut table = self.0.write();
        let current = table.live(space, key);
        let sum = add(current.map(|entry| entry.value.as_str()), by)?;
        let expires = current.map_or_else(
            || ttl.map(|ttl| Instant::now() + ttl),
            |entry| entry.expires,
        );
        table
            .put(space, key, sum.to_string(), expires)
            .map(|()| sum)
    }

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError> {
        let mut table = self.0.write();
        if table.live(space, key).map(|entry| entry.value.as_str()) != expected {
            return Ok(false);
        }
        match value {
            Some(value) => table.put(
                space,
                key,
                value.to_owned(),
                ttl.map(|ttl| Instant::now() + ttl),
            )?,
            None => table.remove(&address(space, key)),
        }
        Ok(true)
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        let table = self.0.read();
        let keys = table
            .session(space.session)
            .filter(|address| *address[1] == *space.owner.name)
            .map(|address| &address[2]);
        Ok(keys
            .filter(|key| table.live(space, key).is_some())
            .map(ToString::to_string)
            .collect())
    }

    async fn remove_session(&self, session: &str) -> Result<(), StateError> {
        let mut table = self.0.write();
        let within: Vec<Address> = table.session(session).cloned().collect();
        within.iter().for_each(|address| table.remove(address));
        Ok(())
    }
}
