//! State in a Valkey or Redis server, which hosts on many machines may share.

mod connection;
mod migration;
mod script;
mod servers;
mod url;

use std::path::Path;

use async_trait::async_trait;

#[cfg(test)]
pub(super) use self::connection::IDLE;
use self::connection::{Connection, Repeat};
use self::script::Call;
#[cfg(test)]
pub(super) use self::script::KEYS;
use self::servers::Servers;
use crate::state::backend::Backend;
use crate::state::error::StateError;
use crate::state::lease::{MIN_IDLE, Retention};
use crate::state::space::{Owner, Space};

pub(super) struct Redis(Connection);

impl Redis {
    pub fn open(url: &str, ca_file: Option<&Path>) -> Result<Self, StateError> {
        Ok(Self(Connection::new(Servers::new(url, ca_file)?)))
    }
}

fn call(operation: &str, session: &str) -> Call {
    let mut call = Call::default();
    call.arg(operation).arg(session);
    call
}

/// A call with the arguments that every write starts with.
fn write(
    operation: &str,
    space: Space<'_>,
    key: &str,
    ttl: Option<i64>,
    retention: Retention,
) -> Call {
    let mut call = call(operation, space.session);
    call.arg((retention.ttl, retention.slack))
        .arg((space.owner.name, key))
        .arg(ttl.map(|ttl| ttl.to_string()).unwrap_or_default())
        .arg((space.owner.quota, space.owner.total_quota(), MIN_IDLE));
    call
}

/// Tells no value from the empty one.
fn optional(value: Option<&str>) -> String {
    value.map_or_else(String::new, |value| format!("={value}"))
}

#[async_trait]
impl Backend for Redis {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        let mut call = call("get", space.session);
        call.arg((space.owner.name, key));
        self.0.run(&call, Repeat::Harmless).await
    }

    async fn resume(
        &self,
        session: &str,
        wanted: &[(Owner<'_>, &str)],
        retention: Retention,
    ) -> Result<Vec<Option<String>>, StateError> {
        let mut call = call("resume", session);
        call.arg((retention.ttl, retention.slack));
        for (owner, key) in wanted {
            call.arg((owner.name, key));
        }
        self.0.run(&call, Repeat::Harmless).await
    }

    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<i64, StateError> {
        let mut call = write("increment", space, key, ttl, retention);
        call.arg(by);
        self.0.run(&call, Repeat::Never).await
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
        let mut call = write("swap", space, key, ttl, retention);
        call.arg((optional(expected), optional(value)));
        self.0.run(&call, Repeat::Never).await
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        let mut call = call("keys", space.session);
        call.arg(space.owner.name);
        self.0.run(&call, Repeat::Harmless).await
    }

    async fn remove_session(&self, session: &str) -> Result<(), StateError> {
        self.0.run(&call("remove", session), Repeat::Never).await
    }
}
