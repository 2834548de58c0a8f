//! The stores of one interceptor: bounded in number, and warm within a session.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

pub(super) struct Stores<T> {
    /// Busy and idle stores together never number more than this.
    limit: usize,
    /// One permit for each call under way.
    calls: Semaphore,
    /// The least recently used comes first.
    idle: Mutex<VecDeque<Idle<T>>>,
}

struct Idle<T> {
    /// `None` until it has served a session.
    session: Option<String>,
    store: T,
}

/// The right to have one store. The store is dropped before the permit, which keeps the bound.
pub(super) struct Lease<'a, T> {
    pub store: Option<T>,
    session: Option<String>,
    stores: &'a Stores<T>,
    _permit: SemaphorePermit<'a>,
}

impl<T> Stores<T> {
    /// `unused` has seen no context, so the first session may have it.
    pub fn new(limit: usize, unused: T) -> Self {
        Self {
            limit,
            calls: Semaphore::new(limit),
            idle: Mutex::new(
                [Idle {
                    session: None,
                    store: unused,
                }]
                .into(),
            ),
        }
    }

    /// Waits for room, then takes a store that is warm for `session`, if there is one.
    pub async fn lease(&self, session: &str) -> Lease<'_, T> {
        let permit = match self.calls.try_acquire() {
            Ok(permit) => permit,
            Err(_) => self.calls.acquire().await.expect("never closed"),
        };
        let mut lease = Lease {
            store: None,
            session: None,
            stores: self,
            _permit: permit,
        };
        let mut idle = self.idle.lock();
        let usable = idle
            .iter()
            .rposition(|idle| idle.session.as_deref().is_none_or(|owner| owner == session));
        if let Some(found) = usable.and_then(|position| idle.remove(position)) {
            (lease.store, lease.session) = (Some(found.store), found.session);
        } else if idle.len() > self.calls.available_permits() {
            let evicted = idle.pop_front();
            drop(idle);
            drop(evicted);
        }
        lease
    }

    /// Drops the idle stores of a session. Under the lock, since no permit stands for them.
    pub fn release(&self, session: &str) {
        self.idle
            .lock()
            .retain(|idle| idle.session.as_deref() != Some(session));
    }
}

impl<T> Lease<'_, T> {
    /// Keeps the store for later calls of `session`.
    pub fn keep(mut self, session: &str) {
        if let Some(store) = self.store.take() {
            let session = self.session.take().or_else(|| Some(session.to_owned()));
            let mut idle = self.stores.idle.lock();
            idle.push_back(Idle { session, store });
            debug_assert!(idle.len() <= self.stores.limit);
        }
    }
}
