//! The stores of one interceptor: bounded in number, and warm within a session.
//!
//! A store keeps its permit while it is idle, and sessions are spread over shards. So a call that
//! finds its store warm writes to nothing that most other sessions use, and threads do not contend.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::process::generation;

const SHARDS: usize = 32;

pub(super) struct StorePool<T> {
    /// One permit for each store, busy or idle.
    slots: Arc<Semaphore>,
    /// It has seen no context, so any session may have it.
    unused: Mutex<Option<Slot<T>>>,
    /// Of the process that made `unused`. Its children would all draw the same random numbers from it.
    generation: usize,
    shards: Box<[Shard<T>]>,
    hasher: RandomState,
    /// Calls that have found no free slot. While there are any, no store is kept.
    waiting: AtomicUsize,
}

/// Idle stores, the least recently used first. Each shard has its own cache line.
#[repr(align(128))]
struct Shard<T>(Mutex<VecDeque<(Instant, Slot<T>)>>);

/// The store is dropped before the permit, which keeps the bound.
struct Slot<T> {
    store: Option<T>,
    session: String,
    permit: OwnedSemaphorePermit,
}

/// The right to have one store.
pub(super) struct Lease<'a, T> {
    slot: Slot<T>,
    shard: &'a Shard<T>,
    waiting: &'a AtomicUsize,
}

/// Counts a call among the waiting, also if it is dropped there.
struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl<T> StorePool<T> {
    pub fn new(limit: usize, unused: T) -> Self {
        let slots = Arc::new(Semaphore::new(limit));
        let unused = Slot {
            store: Some(unused),
            session: String::new(),
            permit: Arc::clone(&slots)
                .try_acquire_owned()
                .expect("the limit is not zero"),
        };
        Self {
            slots,
            unused: Mutex::new(Some(unused)),
            generation: generation(),
            shards: (0..SHARDS).map(|_| Shard(Mutex::default())).collect(),
            hasher: RandomState::new(),
            waiting: AtomicUsize::new(0),
        }
    }

    fn shard(&self, session: &str) -> &Shard<T> {
        &self.shards[self.hasher.hash_one(session) as usize % SHARDS]
    }

    /// Takes a store that is warm for `session`, or else waits for a free slot.
    pub async fn lease(&self, session: &str) -> Lease<'_, T> {
        let shard = self.shard(session);
        let warm = {
            let mut idle = shard.0.lock();
            let found = idle.iter().rposition(|(_, slot)| slot.session == session);
            found.and_then(|position| idle.remove(position))
        };
        let slot = match warm {
            Some((_, slot)) => slot,
            None => {
                let unused = self.unused.lock().take();
                let (store, permit) = match unused {
                    Some(slot) if self.generation == generation() => (slot.store, slot.permit),
                    Some(inherited) => (None, inherited.permit),
                    None => (None, self.acquire_slot().await),
                };
                Slot {
                    store,
                    session: session.to_owned(),
                    permit,
                }
            }
        };
        Lease {
            slot,
            shard,
            waiting: &self.waiting,
        }
    }

    async fn acquire_slot(&self) -> OwnedSemaphorePermit {
        let free = Arc::clone(&self.slots).try_acquire_owned().ok();
        if let Some(permit) = free.or_else(|| self.evict()) {
            return permit;
        }
        // A store that is kept from here on sees this count. One that was kept before is found below.
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let _waiting = Waiting(&self.waiting);
        match self.evict() {
            Some(permit) => permit,
            None => Arc::clone(&self.slots)
                .acquire_owned()
                .await
                .expect("never closed"),
        }
    }

    /// Drops the store that has been idle for longest. `None` if each shard was seen empty.
    fn evict(&self) -> Option<OwnedSemaphorePermit> {
        loop {
            let since = |shard: &Shard<T>| shard.0.lock().front().map(|(since, _)| *since);
            let filled = self
                .shards
                .iter()
                .filter_map(|shard| Some((since(shard)?, shard)));
            let (_, oldest) = filled.min_by_key(|(since, _)| *since)?;
            let evicted = oldest.0.lock().pop_front();
            if let Some((_, Slot { store, permit, .. })) = evicted {
                drop(store);
                return Some(permit);
            }
        }
    }

    /// Drops the idle stores of a session.
    pub fn release(&self, session: &str) {
        self.shard(session)
            .0
            .lock()
            .retain(|(_, slot)| slot.session != session);
    }
}

impl<T> Lease<'_, T> {
    /// Empty until the caller has started one.
    pub fn store(&mut self) -> &mut Option<T> {
        &mut self.slot.store
    }

    /// Keeps the store for later calls of its session, unless another call needs its slot.
    pub fn keep(self, used: Instant) {
        let mut idle = self.shard.0.lock();
        if self.waiting.load(Ordering::SeqCst) == 0 {
            idle.push_back((used, self.slot));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::*;

    /// Counts the stores that exist.
    struct Store(String, Arc<AtomicU64>);

    impl Drop for Store {
        fn drop(&mut self) {
            self.1.fetch_sub(1, Ordering::SeqCst);
        }
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 4)]
    async fn overlapping_sessions_all_finish_within_the_bound_and_share_no_store() {
        for limit in [1, 3, 40] {
            let alive = Arc::new(AtomicU64::new(1));
            let stores = Arc::new(StorePool::new(
                limit,
                Store(String::new(), Arc::clone(&alive)),
            ));
            let mut tasks = tokio::task::JoinSet::new();
            for task in 0..16 {
                let (stores, alive) = (Arc::clone(&stores), Arc::clone(&alive));
                tasks.spawn(async move {
                    for turn in 0..500 {
                        let session = ((task + turn / 7) % 50).to_string();
                        let mut lease = stores.lease(&session).await;
                        let store = lease.store().get_or_insert_with(|| {
                            assert!(alive.fetch_add(1, Ordering::SeqCst) < limit as u64);
                            Store(String::new(), Arc::clone(&alive))
                        });
                        assert!(store.0.is_empty() || store.0 == session);
                        store.0.clone_from(&session);
                        if turn % 3 == 0 {
                            tokio::task::yield_now().await;
                        }
                        lease.keep(Instant::now());
                        if turn % 11 == 0 {
                            stores.release(&session);
                        }
                    }
                });
            }
            tasks.join_all().await;
        }
    }
}
