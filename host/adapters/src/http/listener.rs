//! Accepts connections. `axum::serve` would let a silent client stay for good.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::warn;

use super::limits::{MAX_HEAD_BYTES, max_connections};
use super::shutdown::Shutdown;
use crate::telemetry::parent::{self, Parent};

/// Accepting fails mostly for want of file descriptors, which come free as requests end.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// How long a new connection waits for a place before the others are asked to close.
const PLACE_TIMEOUT: Duration = Duration::from_millis(500);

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
        Ok(Listener {
            socket,
            address,
            max_connections: max_connections(),
        })
    }
}

fn cannot_listen(address: &str) -> impl FnOnce(io::Error) -> ListenError {
    |source| ListenError {
        address: address.to_owned(),
        source,
    }
}

/// The request extension that says where its connection came from.
#[derive(Clone, Copy)]
pub struct PeerAddress(pub IpAddr);

/// A socket that listens.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    max_connections: usize,
}

impl Listener {
    /// Leaves each connection a file descriptor for another one to an upstream.
    #[must_use]
    pub fn with_upstream_connections(mut self) -> Self {
        self.max_connections = self.max_connections.div_ceil(2);
        self
    }

    /// Where it listens, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves `routes` until `shutdown` begins, and then drains the open connections. One that sends
    /// no whole request head for `idle_limit` is closed.
    pub async fn serve(self, routes: Router, idle_limit: Duration, shutdown: &Shutdown) {
        let (connections, stop) = (TaskTracker::new(), &shutdown.begun);
        let places = Arc::new(Semaphore::new(self.max_connections));
        let mut close = stop.child_token();
        while let Some(accepted) = stop.run_until_cancelled(self.socket.accept()).await {
            match accepted {
                Ok((stream, _)) => {
                    let place = stop.run_until_cancelled(take_place(&places, &close)).await;
                    if close.is_cancelled() {
                        close = stop.child_token();
                    }
                    let served =
                        serve_connection(stream, routes.clone(), idle_limit, close.child_token());
                    connections.spawn(async move {
                        served.await;
                        drop(place);
                    });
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

/// Waits for room for one more connection. Idle ones could keep it out for long, so after a moment
/// `close` tells all of them to end.
async fn take_place(places: &Arc<Semaphore>, close: &CancellationToken) -> OwnedSemaphorePermit {
    loop {
        if let Ok(place) = timeout(PLACE_TIMEOUT, Arc::clone(places).acquire_owned()).await {
            return place.expect("it is never closed");
        }
        if !close.is_cancelled() {
            warn!("connections are at their limit, so idle ones are closed: raise `ulimit -n`");
            close.cancel();
        }
    }
}

/// After `stop`, it closes as soon as no request is under way.
async fn serve_connection(
    stream: TcpStream,
    routes: Router,
    idle_limit: Duration,
    stop: CancellationToken,
) {
    stream.set_nodelay(true).ok();
    let peer = stream.peer_addr().map(|peer| PeerAddress(peer.ip())).ok();
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: Request<Incoming>| {
        if let Some(peer) = peer {
            request.extensions_mut().insert(peer);
        }
        parent::under(Parent::in_headers(request.headers()), routes.call(request))
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(idle_limit)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    if stop.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
