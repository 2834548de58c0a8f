//! The stores of one interceptor: bounded in number, and warm within a session.
//!
//! A store keeps its permit while it is idle, and sessions are spread over shelves. So a call that
//! finds its store warm writes to nothing that most other sessions use, and threads do not contend.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const SHELVES: usize = 32;

pub(super) struct Stores<T> {
    /// One permit for each store, busy or idle.
    room: Arc<Semaphore>,
    /// It has seen no context, so any session may have it.
    unused: Mutex<Option<Held<T>>>,
    shelves: Box<[Shelf<T>]>,
    hasher: RandomState,
    /// Calls that have found no room. While there are any, no store is kept.
    waiting: AtomicUsize,
}

/// Idle stores, the least recently used first. Each shelf has its own cache line.
#[repr(align(128))]
struct Shelf<T>(Mutex<VecDeque<(Instant, Held<T>)>>);

/// The store is dropped before the permit, which keeps the bound.
struct Held<T> {
    store: Option<T>,
    session: String,
    permit: OwnedSemaphorePermit,
}

/// The right to have one store.
pub(super) struct Lease<'a, T> {
    held: Held<T>,
    shelf: &'a Shelf<T>,
    waiting: &'a AtomicUsize,
}

/// Counts a call among the waiting, also if it is dropped there.
struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl<T> Stores<T> {
    pub fn new(limit: usize, unused: T) -> Self {
        let room = Arc::new(Semaphore::new(limit));
        let unused = Held {
            store: Some(unused),
            session: String::new(),
            permit: Arc::clone(&room)
                .try_acquire_owned()
                .expect("the limit is not zero"),
        };
        Self {
            room,
            unused: Mutex::new(Some(unused)),
            shelves: (0..SHELVES).map(|_| Shelf(Mutex::default())).collect(),
            hasher: RandomState::new(),
            waiting: AtomicUsize::new(0),
        }
    }

    fn shelf(&self, session: &str) -> &Shelf<T> {
        &self.shelves[self.hasher.hash_one(session) as usize % SHELVES]
    }

    /// Takes a store that is warm for `session`, or else waits for room for one.
    pub async fn lease(&self, session: &str) -> Lease<'_, T> {
        let shelf = self.shelf(session);
        let warm = {
            let mut idle = shelf.0.lock();
            let found = idle.iter().rposition(|(_, held)| held.session == session);
            found.and_then(|position| idle.remove(position))
        };
        let held = match warm {
            Some((_, held)) => held,
            None => {
                let unused = self.unused.lock().take();
                let (store, permit) = match unused {
                    Some(held) => (held.store, held.permit),
                    None => (None, self.make_room().await),
                };
                Held {
                    store,
                    session: session.to_owned(),
                    permit,
                }
            }
        };
        Lease {
            held,
            shelf,
            waiting: &self.waiting,
        }
    }

    async fn make_room(&self) -> OwnedSemaphorePermit {
        let free = Arc::clone(&self.room).try_acquire_owned().ok();
        if let Some(permit) = free.or_else(|| self.evict()) {
            return permit;
        }
        // A store that is kept from here on sees this count. One that was kept before is found below.
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let _waiting = Waiting(&self.waiting);
        match self.evict() {
            Some(permit) => permit,
            None => Arc::clone(&self.room)
                .acquire_owned()
                .await
                .expect("never closed"),
        }
    }

    /// Drops the store that has been idle for longest. `None` if each shelf was seen empty.
    fn evict(&self) -> Option<OwnedSemaphorePermit> {
        loop {
            let since = |shelf: &Shelf<T>| shelf.0.lock().front().map(|(since, _)| *since);
            let filled = self
                .shelves
                .iter()
                .filter_map(|shelf| Some((since(shelf)?, shelf)));
            let (_, oldest) = filled.min_by_key(|(since, _)| *since)?;
            let evicted = oldest.0.lock().pop_front();
            if let Some((_, Held { store, permit, .. })) = evicted {
                drop(store);
                return Some(permit);
            }
        }
    }

    /// Drops the idle stores of a session.
    pub fn release(&self, session: &str) {
        self.shelf(session)
            .0
            .lock()
            .retain(|(_, held)| held.session != session);
    }
}

impl<T> Lease<'_, T> {
    /// Empty until the caller has started one.
    pub fn store(&mut self) -> &mut Option<T> {
        &mut self.held.store
    }

    /// Keeps the store for later calls of its session, unless another call needs the room.
    pub fn keep(self, used: Instant) {
        let mut idle = self.shelf.0.lock();
        if self.waiting.load(Ordering::SeqCst) == 0 {
            idle.push_back((used, self.held));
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
            let stores = Arc::new(Stores::new(limit, Store(String::new(), Arc::clone(&alive))));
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
