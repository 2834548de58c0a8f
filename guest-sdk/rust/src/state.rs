//! Values that outlast a store.

use std::marker::PhantomData;
use std::time::Duration;

use crate::wit::state::Scope;
use crate::{Context, host};

/// Values that outlast a store, private to the interceptor. A full quota, or a state store that
/// cannot be reached, fails the call.
#[derive(Clone, Copy, Debug)]
pub struct State<'call> {
    scope: Scope,
    ttl_ms: Option<u64>,
    // The host serves state only during `intercept`.
    call: PhantomData<&'call Context>,
}

impl State<'_> {
    pub(crate) fn new(scope: Scope) -> Self {
        Self {
            scope,
            ttl_ms: None,
            call: PhantomData,
        }
    }

    /// Makes what is written through the result expire. A counter's time runs from its creation,
    /// so that it bounds a time window.
    #[must_use]
    pub fn expiring(mut self, ttl: Duration) -> Self {
        self.ttl_ms = Some(u64::try_from(ttl.as_millis()).unwrap_or(u64::MAX));
        self
    }

    /// The key's value, if it has one.
    pub fn get(&self, key: &str) -> Option<String> {
        host::state::get(self.scope, key)
    }

    /// Atomically adds to a counter, which starts at 0, and returns the sum.
    pub fn increment(&self, key: &str, by: i64) -> i64 {
        host::state::increment(self.scope, key, by, self.ttl_ms)
    }

    /// Stores `value` if the key holds `expected`, and says whether it did. `None` is an absent key.
    #[must_use]
    pub fn compare_and_swap(&self, key: &str, expected: Option<&str>, value: Option<&str>) -> bool {
        host::state::compare_and_swap(self.scope, key, expected, value, self.ttl_ms)
    }

    /// Atomically replaces the value, and returns the new one. `change` runs again if an
    /// overlapping call wrote first.
    pub fn update(
        &self,
        key: &str,
        mut change: impl FnMut(Option<&str>) -> Option<String>,
    ) -> Option<String> {
        loop {
            let old = self.get(key);
            let new = change(old.as_deref());
            if self.compare_and_swap(key, old.as_deref(), new.as_deref()) {
                return new;
            }
        }
    }
}
