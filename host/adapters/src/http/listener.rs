//! Accepts connections. `axum::serve` would let a silent client stay for good.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::warn;

use super::limits::{HEAD_TIMEOUT, MAX_HEAD_BYTES};
use super::shutdown::Shutdown;

/// Accepting fails mostly for want of file descriptors, which come free as requests end.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// An address cannot be resolved or bound.
#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}")]
pub struct ListenError {
    address: String,
    source: io::Error,
}

/// An address that is resolved and not yet bound, so that a server can check its access rule first.
pub struct ListenAddress {
    given: String,
    resolved: SocketAddr,
}

impl ListenAddress {
    /// The first address that `HOST:PORT` stands for.
    ///
    /// # Errors
    /// If it stands for none.
    pub async fn resolve(given: &str) -> Result<Self, ListenError> {
        let none = || io::ErrorKind::AddrNotAvailable.into();
        let first = lookup_host(given)
            .await
            .and_then(|mut all| all.next().ok_or_else(none));
        Ok(Self {
            given: given.to_owned(),
            resolved: first.map_err(cannot_listen(given))?,
        })
    }

    /// What will be bound.
    pub fn socket(&self) -> SocketAddr {
        self.resolved
    }

    /// Starts to listen. Port 0 takes a free port.
    ///
    /// # Errors
    /// If the operating system refuses the address.
    pub async fn bind(&self) -> Result<Listener, ListenError> {
        let socket = TcpListener::bind(self.resolved).await;
        let socket = socket.map_err(cannot_listen(&self.given))?;
        let address = socket.local_addr().map_err(cannot_listen(&self.given))?;
        Ok(Listener { socket, address })
    }
}

fn cannot_listen(address: &str) -> impl FnOnce(io::Error) -> ListenError {
    |source| ListenError {
        address: address.to_owned(),
        source,
    }
}

/// A socket that listens.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Where it listens, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves `routes` until `shutdown` begins, and then drains the open connections.
    pub async fn serve(self, routes: Router, shutdown: &Shutdown) {
        let (connections, stop) = (TaskTracker::new(), &shutdown.begun);
        while let Some(accepted) = stop.run_until_cancelled(self.socket.accept()).await {
            match accepted {
                Ok((stream, _)) => {
                    connections.spawn(serve_connection(stream, routes.clone(), stop.child_token()));
                }
                Err(error) => {
                    warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
        // New clients must be turned away at once, so that they try another replica.
        drop(self);
        shutdown.drain(connections).await;
    }
}

/// After `stop`, it closes as soon as no request is under way.
async fn serve_connection(stream: TcpStream, routes: Router, stop: CancellationToken) {
    stream.set_nodelay(true).ok();
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    let mut connection = pin!(connection);
    if stop.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
