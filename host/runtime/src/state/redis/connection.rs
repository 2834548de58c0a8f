//! The connection to the server, and what happens when it fails.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{Client, FromRedisValue, RedisError, RedisResult, ScriptInvocation};

use crate::state::error::StateError;

/// Two attempts stay below an interceptor's default deadline, so that an outage is reported as one.
const TIMEOUT: Duration = Duration::from_secs(2);

/// Whether running a call twice does no harm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    Harmless,
    Never,
}

pub(super) struct Connection {
    client: Client,
    /// Made on first use, since a manager needs a runtime and a host can be loaded without one.
    manager: Mutex<Option<Arc<ConnectionManager>>>,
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

/// Whether the script itself refused, which shows that the server is well.
fn is_refusal(error: &RedisError) -> bool {
    matches!(error.code(), Some("FULL" | "NOTACOUNTER"))
}

impl Connection {
    /// Connects to nothing yet, so that a host can start while the server is down.
    pub fn new(url: &str) -> Result<Self, StateError> {
        Ok(Self {
            client: Client::open(url)?,
            manager: Mutex::default(),
        })
    }

    pub async fn run<T: FromRedisValue>(
        &self,
        call: &ScriptInvocation<'_>,
        repeat: Repeat,
    ) -> Result<T, StateError> {
        // The server may have restarted. A write is tried again only if it was never sent.
        let try_again = |error: &RedisError| match repeat {
            Repeat::Harmless => true,
            Repeat::Never => error.is_connection_refusal(),
        };
        let attempts = async {
            match self.attempt(call).await {
                Err(error) if try_again(&error) => self.attempt(call).await,
                answer => answer,
            }
        };
        match tokio::time::timeout(2 * TIMEOUT, attempts).await {
            Ok(answer) => Ok(answer?),
            Err(_) => Err(StateError::unavailable("the server did not answer in time")),
        }
    }

    async fn attempt<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> RedisResult<T> {
        let manager = self.manager()?;
        let mut handle = ConnectionManager::clone(&manager);
        call.invoke_async(&mut handle).await.inspect_err(|error| {
            // A manager replaces a connection that broke. But it stays with a server that is silent
            // or was demoted to a replica, and it never retries a failed login.
            let reconnects = error.is_io_error() && error.is_unrecoverable_error();
            if !reconnects && !is_refusal(error) {
                let mut current = self.manager.lock();
                current.take_if(|current| Arc::ptr_eq(current, &manager));
            }
        })
    }

    fn manager(&self) -> RedisResult<Arc<ConnectionManager>> {
        let mut current = self.manager.lock();
        if let Some(manager) = &*current {
            return Ok(Arc::clone(manager));
        }
        // With retries and their pauses, each action would wait for its deny during an outage.
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        let manager = ConnectionManager::new_lazy_with_config(self.client.clone(), config)?;
        Ok(Arc::clone(current.insert(Arc::new(manager))))
    }
}
