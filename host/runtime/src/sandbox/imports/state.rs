//! `grant.state`

use std::time::Duration;

use wasmtime::Result;

use crate::sandbox::bindings::state::{self, Scope};
use crate::sandbox::guest::{Guest, Setup};
use crate::sandbox::violation::Violation;
use crate::state::{MAX_KEY, MAX_VALUE, Owner, Space, StateError};

/// Each one can be a transaction or a round trip that other interceptors wait behind.
const MAX_CALLS: u32 = 1000;

impl Guest {
    /// Admits one call, and says which keys it may touch.
    fn space(
        &mut self,
        scope: Scope,
        key: &str,
        values: [Option<&str>; 2],
    ) -> Result<(&Setup, Space<'_>), Violation> {
        self.spent.state_calls += 1;
        let (setup, session) = (&*self.setup, self.current()?.session_id());
        if !setup.declared.get().is_some_and(|needs| needs.state) {
            return Err(Violation("used state without declaring that need"));
        }
        if self.spent.state_calls > MAX_CALLS {
            return Err(Violation("went over its limit on state calls"));
        }
        if key.len() > MAX_KEY || values.iter().flatten().any(|value| value.len() > MAX_VALUE) {
            return Err(Violation("used a state key or value that is too long"));
        }
        let owner = Owner {
            name: &setup.state_owner,
            quota: setup.state_bytes,
        };
        Ok((
            setup,
            if scope == Scope::Session {
                owner.session(session)
            } else {
                owner.global()
            },
        ))
    }
}

fn refusal(setup: &Setup, error: &StateError) -> wasmtime::Error {
    let what = match error {
        StateError::Full => "went over its state quota (state_mb)",
        StateError::NotACounter => "incremented something that is no counter, or overflowed one",
        StateError::Unavailable(_) => {
            setup.events.fault(&error.to_string());
            "could not reach the state store"
        }
    };
    Violation(what).into()
}

impl state::Host for Guest {
    async fn get(&mut self, scope: Scope, key: String) -> Result<Option<String>> {
        let (setup, space) = self.space(scope, &key, [None, None])?;
        setup
            .state
            .get(space, &key)
            .await
            .map_err(|error| refusal(setup, &error))
    }

    async fn increment(
        &mut self,
        scope: Scope,
        key: String,
        by: i64,
        ttl_ms: Option<u64>,
    ) -> Result<i64> {
        let (setup, space) = self.space(scope, &key, [None, None])?;
        let sum = setup
            .state
            .increment(space, &key, by, ttl_ms.map(Duration::from_millis))
            .await;
        sum.map_err(|error| refusal(setup, &error))
    }

    async fn compare_and_swap(
        &mut self,
        scope: Scope,
        key: String,
        expected: Option<String>,
        value: Option<String>,
        ttl_ms: Option<u64>,
    ) -> Result<bool> {
        let (expected, value) = (expected.as_deref(), value.as_deref());
        let (setup, space) = self.space(scope, &key, [expected, value])?;
        let swapped = setup
            .state
            .compare_and_swap(
                space,
                &key,
                expected,
                value,
                ttl_ms.map(Duration::from_millis),
            )
            .await;
        swapped.map_err(|error| refusal(setup, &error))
    }
}
