//! The stores of one interceptor: bounded in number, and warm within a session.
//!
//! A store keeps its permit while it is idle, and sessions are spread over shards. So a call that
//! finds its store warm writes to nothing that most other sessions use, and threads do not contend.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::process::generation;

const SHARDS: usize = 32;

/// A session that has been idle this long gives its store up for a spare one.
const ABANDONED: Duration = Duration::from_mins(10);

pub(super) struct StorePool<T> {
    /// One permit for each store, busy or idle.
    slots: Arc<Semaphore>,
    spare: Mutex<Option<Spare<T>>>,
    /// Whether a [`Vacancy`] is being filled.
    is_filling: AtomicBool,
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

/// A store that has seen no context, so any session may have it.
struct Spare<T> {
    store: T,
    permit: OwnedSemaphorePermit,
    /// Of the process that made it. Its children would all draw the same random numbers from it.
    generation: usize,
}

/// The right to start the next spare store.
pub(super) struct Vacancy<T> {
    pool: Arc<StorePool<T>>,
    permit: Option<OwnedSemaphorePermit>,
}

/// The right to have one store.
pub(super) struct Lease<'a, T> {
    slot: Slot<T>,
    /// Whether its session had no warm store.
    pub is_first: bool,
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
    pub fn new(limit: usize, store: T) -> Self {
        let slots = Arc::new(Semaphore::new(limit));
        let spare = Spare {
            store,
            generation: generation(),
            permit: Arc::clone(&slots)
                .try_acquire_owned()
                .expect("the limit is not zero"),
        };
        Self {
            slots,
            spare: Mutex::new(Some(spare)),
            is_filling: AtomicBool::new(false),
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
        let is_first = warm.is_none();
        let slot = match warm {
            Some((_, slot)) => slot,
            None => {
                let (store, permit) = self.acquire_slot().await;
                Slot {
                    store,
                    session: session.to_owned(),
                    permit,
                }
            }
        };
        Lease {
            slot,
            is_first,
            shard,
            waiting: &self.waiting,
        }
    }

    /// A slot, with the spare store if there is one.
    async fn acquire_slot(&self) -> (Option<T>, OwnedSemaphorePermit) {
        let at_hand = || match self.take_spare() {
            Some(spare) if spare.generation == generation() => {
                Some((Some(spare.store), spare.permit))
            }
            Some(Spare { store, permit, .. }) => {
                drop(store);
                Some((None, permit))
            }
            None => Some((None, self.free_slot(Duration::ZERO)?)),
        };
        if let Some(slot) = at_hand() {
            return slot;
        }
        // A store that is kept from here on sees this count. One that was kept before is found below.
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let _waiting = Waiting(&self.waiting);
        if let Some(slot) = at_hand() {
            return slot;
        }
        let permit = Arc::clone(&self.slots).acquire_owned().await;
        (None, permit.expect("never closed"))
    }

    fn take_spare(&self) -> Option<Spare<T>> {
        self.spare.lock().take()
    }

    /// An empty slot, or else that of the store that has been idle for longest, if it has for `idle`.
    fn free_slot(&self, idle: Duration) -> Option<OwnedSemaphorePermit> {
        if let Ok(permit) = Arc::clone(&self.slots).try_acquire_owned() {
            return Some(permit);
        }
        loop {
            let since = |shard: &Shard<T>| shard.0.lock().front().map(|(since, _)| *since);
            let filled = self
                .shards
                .iter()
                .filter_map(|shard| Some((since(shard)?, shard)));
            let (since, oldest) = filled.min_by_key(|(since, _)| *since)?;
            if since.elapsed() < idle {
                return None;
            }
            let evicted = oldest.0.lock().pop_front();
            if let Some((_, Slot { store, permit, .. })) = evicted {
                drop(store);
                return Some(permit);
            }
        }
    }

    /// Room for a spare store, unless there is one, or that would take a live session's.
    pub fn vacancy(self: &Arc<Self>) -> Option<Vacancy<T>> {
        if self.spare.lock().is_some() || self.is_filling.swap(true, Ordering::SeqCst) {
            return None;
        }
        let (pool, permit) = (Arc::clone(self), self.free_slot(ABANDONED));
        Some(Vacancy { pool, permit }).filter(|vacancy| vacancy.permit.is_some())
    }

    /// Drops the idle stores of a session.
    pub fn release(&self, session: &str) {
        self.shard(session)
            .0
            .lock()
            .retain(|(_, slot)| slot.session != session);
    }
}

impl<T> Vacancy<T> {
    /// Keeps `store` for the next new session, unless a call needs its slot.
    pub fn fill(mut self, store: T) {
        let mut spare = self.pool.spare.lock();
        if spare.is_some() || self.pool.waiting.load(Ordering::SeqCst) > 0 {
            // Before the permit, which keeps the bound.
            drop(store);
        } else {
            *spare = self.permit.take().map(|permit| Spare {
                store,
                permit,
                generation: generation(),
            });
        }
    }
}

impl<T> Drop for Vacancy<T> {
    fn drop(&mut self) {
        self.pool.is_filling.store(false, Ordering::SeqCst);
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
                        if let Some(vacancy) = stores.vacancy() {
                            assert!(alive.fetch_add(1, Ordering::SeqCst) < limit as u64);
                            let spare = Store(String::new(), Arc::clone(&alive));
                            tokio::task::yield_now().await;
                            vacancy.fill(spare);
                        }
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
