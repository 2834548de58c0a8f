//! Accepts connections, and drains them. `axum::serve` would let a silent client stay for good.

use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::{info, warn};

/// How long a connection may go without a whole request head. Common load balancers keep an idle
/// connection for a minute, and must be the first to close it.
const IDLE: Duration = Duration::from_secs(75);
/// The most that a request head may take, which bounds the memory of a connection.
const MAX_HEAD: usize = 64 << 10;

/// For the last refusals to be sent, and their questions to leave the queue.
const FAREWELL: Duration = Duration::from_secs(1);

/// Ends at SIGTERM or SIGINT. Both are caught from this call on.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Serves until `stop`, and returns the connections that are still open.
pub async fn accept(listener: TcpListener, routes: Router, stop: impl Future) -> GracefulShutdown {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(IDLE)
        .max_buf_size(MAX_HEAD);
    let (open, mut stop) = (GracefulShutdown::new(), pin!(stop));
    loop {
        let accepted = tokio::select! {
            _ = &mut stop => return open,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok((stream, _)) => {
                stream.set_nodelay(true).ok();
                let service = TowerToHyperService::new(routes.clone());
                tokio::spawn(open.watch(http.serve_connection(TokioIo::new(stream), service)));
            }
            // Out of file descriptors, most likely. Some come free as requests end.
            Err(error) => {
                warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Waits for requests under way. After `limit` it calls `give_up`, which makes them answer.
pub async fn drain(open: GracefulShutdown, limit: Duration, give_up: impl FnOnce()) {
    info!("draining");
    let mut closed = pin!(open.shutdown());
    if tokio::time::timeout(limit, &mut closed).await.is_err() {
        warn!("some emissions outlasted --drain-seconds, and are refused");
        give_up();
        tokio::time::sleep(FAREWELL).await;
    }
    info!("stopped");
}
