//! The connection to the server, and what happens when it fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redis::{ConnectionInfo, FromRedisValue, RedisError, RedisResult};

use super::migration;
use super::script::Call;
use super::servers::{Node, Servers, TIMEOUT};
use crate::process::PerProcess;
use crate::state::error::StateError;

/// Below an interceptor's default deadline, so that an outage is reported as one.
const CALL_TIMEOUT: Duration = TIMEOUT.saturating_mul(2);
/// Enough for a closed connection, the discovery of a cluster and two redirections.
const MAX_ATTEMPTS: usize = 5;
/// How long to wait while a cluster moves our slot to another node.
const RESHARD_PAUSE: Duration = Duration::from_millis(50);
/// A connection that has been quiet for this long is tested before a write. The writes of one
/// emission follow its first read more closely, and are spared the round trip.
pub(in crate::state) const IDLE: Duration = Duration::from_millis(10);

/// Whether running a call twice does no harm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    Harmless,
    Never,
}

pub(super) struct Connection {
    servers: Servers,
    /// Made on first use, so that a host can start while the server is down.
    current: PerProcess<tokio::sync::Mutex<Option<Arc<Established>>>>,
    /// The node that a cluster last sent us to.
    redirected: Mutex<Option<ConnectionInfo>>,
    /// Set once the server has refused the plain keys.
    in_cluster: AtomicBool,
    migrated: PerProcess<tokio::sync::OnceCell<()>>,
}

struct Established {
    node: Node,
    last_answer: Mutex<Instant>,
    /// Set when a call shows that the connection must not be used again.
    failed: AtomicBool,
}

impl From<RedisError> for StateError {
    fn from(error: RedisError) -> Self {
        match error.code() {
            Some("FULL") => Self::Full,
            Some("NOTACOUNTER") => Self::NotACounter,
            Some("OOM") => Self::unavailable(
                "the server is at its maxmemory: raise that, or lower state.session_ttl_hours",
            ),
            _ => Self::unavailable(error),
        }
    }
}

impl Connection {
    pub fn new(servers: Servers) -> Self {
        Self {
            servers,
            current: PerProcess::new(),
            redirected: Mutex::default(),
            in_cluster: AtomicBool::new(false),
            migrated: PerProcess::new(),
        }
    }

    pub async fn run<T: FromRedisValue>(
        &self,
        call: &Call,
        repeat: Repeat,
    ) -> Result<T, StateError> {
        match tokio::time::timeout(CALL_TIMEOUT, self.attempts(call, repeat)).await {
            Ok(answer) => Ok(answer?),
            Err(_) => Err(StateError::unavailable("the server did not answer in time")),
        }
    }

    /// A write is sent again only after an answer which says that it was not run.
    async fn attempts<T: FromRedisValue>(&self, call: &Call, repeat: Repeat) -> RedisResult<T> {
        let mut attempts = 0;
        loop {
            let mut established = self.established().await?;
            if repeat == Repeat::Never && !established.is_open().await {
                established = self.established().await?;
            }
            let error = match self.send(&established.node, call).await {
                Ok(answer) => {
                    *established.last_answer.lock() = Instant::now();
                    return Ok(answer);
                }
                Err(error) => error,
            };
            match error.code() {
                Some("FULL" | "NOTACOUNTER" | "OOM") => return Err(error),
                Some("ASK" | "TRYAGAIN") => {
                    tokio::time::sleep(RESHARD_PAUSE).await;
                    continue;
                }
                Some("CROSSSLOT") => self.in_cluster.store(true, Ordering::Relaxed),
                // Both come from a server that is no longer the primary of our keys.
                Some("MOVED" | "READONLY") => {
                    *self.redirected.lock() = established.node.redirect(&error);
                    established.fail();
                }
                _ => {
                    established.fail();
                    if repeat == Repeat::Never {
                        return Err(error);
                    }
                }
            }
            attempts += 1;
            if attempts == MAX_ATTEMPTS {
                return Err(error);
            }
        }
    }

    async fn send<T: FromRedisValue>(&self, node: &Node, call: &Call) -> RedisResult<T> {
        let in_cluster = self.in_cluster.load(Ordering::Relaxed);
        if in_cluster {
            let migrate = || Box::pin(migration::move_to_one_slot(&self.servers, node.clone()));
            let migrated = self.migrated.get_or_init(Default::default);
            migrated.get_or_try_init(migrate).await?;
        }
        call.send(&mut node.connection.clone(), in_cluster).await
    }

    async fn established(&self) -> RedisResult<Arc<Established>> {
        let mut current = self.current.get_or_init(Default::default).lock().await;
        current.take_if(|current| current.failed.load(Ordering::Relaxed));
        if let Some(current) = &*current {
            return Ok(Arc::clone(current));
        }
        let established = Established {
            node: Box::pin(self.connect()).await?,
            last_answer: Mutex::new(Instant::now()),
            failed: AtomicBool::new(false),
        };
        Ok(Arc::clone(current.insert(Arc::new(established))))
    }

    async fn connect(&self) -> RedisResult<Node> {
        let redirected = self.redirected.lock().clone();
        if let Some(info) = redirected
            && let Ok(node) = self.servers.connect(info).await
        {
            return Ok(node);
        }
        let node = self.servers.find().await?;
        *self.redirected.lock() = None;
        Ok(node)
    }
}

impl Established {
    fn fail(&self) {
        self.failed.store(true, Ordering::Relaxed);
    }

    /// Once a write has failed, nothing tells whether the server ran it. So a connection that a
    /// server or a proxy may have closed meanwhile is tested first.
    async fn is_open(&self) -> bool {
        if self.last_answer.lock().elapsed() < IDLE {
            return true;
        }
        let answer = redis::cmd("PING")
            .exec_async(&mut self.node.connection.clone())
            .await;
        // A refusal is an answer too: an ACL may leave PING out.
        let is_closed = answer.is_err_and(|error| error.code().is_none());
        if is_closed {
            self.fail();
        }
        !is_closed
    }
}
