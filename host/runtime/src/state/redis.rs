//! State in a Valkey or Redis server, which hosts on many machines may share.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, RedisError, Script, ScriptInvocation};
use tokio::sync::OnceCell;

use super::{Backend, Space, StateError};

/// The number is the format. What each key holds is in the script.
const KEYS: [&str; 4] = [
    "hookcell:1:values",
    "hookcell:1:expiries",
    "hookcell:1:addresses",
    "hookcell:1:usage",
];
/// Joins the parts of an address. No UTF-8 text holds it.
const SEPARATOR: u8 = 0xFF;
/// Two attempts stay below an interceptor's default deadline, so that an outage is reported as one.
const TIMEOUT: Duration = Duration::from_secs(2);

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("redis.lua")));

pub(super) struct Redis {
    client: Client,
    /// Made on first use, so that a host can start while the server is down.
    connection: ArcSwap<OnceCell<MultiplexedConnection>>,
}

impl From<RedisError> for StateError {
    fn from(error: RedisError) -> Self {
        match error.code() {
            Some("FULL") => Self::Full,
            Some("NOTACOUNTER") => Self::NotACounter,
            _ => Self::unavailable(error),
        }
    }
}

impl Redis {
    pub fn open(url: &str) -> Result<Self, StateError> {
        Ok(Self {
            client: Client::open(url)?,
            connection: ArcSwap::default(),
        })
    }

    async fn run<T: FromRedisValue>(
        &self,
        operation: &str,
        address: &[&str],
        arguments: &[String],
    ) -> Result<T, StateError> {
        let parts = Vec::from_iter(address.iter().map(|part| part.as_bytes()));
        let mut call = SCRIPT.key(&KEYS[..]);
        call.arg(operation)
            .arg(parts.join(&SEPARATOR))
            .arg(arguments);
        let attempts = async {
            match self.attempt(&call).await {
                // The server may have restarted. A write may have happened, and is not repeated.
                Err(StateError::Unavailable(_)) if matches!(operation, "get" | "keys") => {
                    self.attempt(&call).await
                }
                answer => answer,
            }
        };
        let late = |_| Err(StateError::unavailable("the server did not answer in time"));
        tokio::time::timeout(2 * TIMEOUT, attempts)
            .await
            .unwrap_or_else(late)
    }

    /// After any failure the next call connects afresh. That also leaves behind a server that has
    /// gone silent, or has been demoted to a replica.
    async fn attempt<T: FromRedisValue>(
        &self,
        call: &ScriptInvocation<'_>,
    ) -> Result<T, StateError> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        let connect = || {
            self.client
                .get_multiplexed_async_connection_with_config(&config)
        };
        let used = self.connection.load_full();
        let mut connection = used.get_or_try_init(connect).await?.clone();
        let answer = call
            .invoke_async(&mut connection)
            .await
            .map_err(StateError::from);
        if matches!(answer, Err(StateError::Unavailable(_))) {
            self.connection.compare_and_swap(&used, Arc::default());
        }
        answer
    }
}

/// What each write passes first: the quota, and the entry's lifetime.
fn terms(space: Space<'_>, ttl: Option<Duration>) -> Vec<String> {
    let ttl = ttl.map(|ttl| ttl.as_millis().to_string());
    vec![space.owner.quota.to_string(), ttl.unwrap_or_default()]
}

/// Tells no value from the empty one.
fn optional(value: Option<&str>) -> String {
    value.map_or_else(String::new, |value| format!("={value}"))
}

#[async_trait]
impl Backend for Redis {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        self.run("get", &[space.session, space.owner.name, key], &[])
            .await
    }

    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<Duration>,
    ) -> Result<i64, StateError> {
        let mut arguments = terms(space, ttl);
        arguments.push(by.to_string());
        self.run(
            "increment",
            &[space.session, space.owner.name, key],
            &arguments,
        )
        .await
    }

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError> {
        let mut arguments = terms(space, ttl);
        arguments.extend([optional(expected), optional(value)]);
        self.run("swap", &[space.session, space.owner.name, key], &arguments)
            .await
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        self.run("keys", &[space.session, space.owner.name, ""], &[])
            .await
    }

    async fn remove_session(&self, session: &str) -> Result<(), StateError> {
        self.run("remove", &[session, ""], &[]).await
    }
}
