//! Starts the server, relays for it, and sees to it that the server ends.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hookcell::Host;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::error::Error;
use super::judge::Judge;
use super::relay::Relay;
use super::remote::{Bridge, Remote, Upstream};
use super::server::{Pipes, Running, Server};
use super::session::ProxySession;
use super::session_id::SessionId;
use super::{stderr, wire};

/// The limit on each stage of the end that no answer depends on, such as the server's exit.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
/// The time between SIGTERM and SIGKILL.
const KILL_TIMEOUT: Duration = Duration::from_secs(1);
/// The default limit on a message, if the policy's limit on a context is lower.
const MIN_MESSAGE_LIMIT: usize = 64 << 20;

/// A proxy between a client on this process's standard streams and a server.
pub struct Proxy {
    /// What interceptors see as `agent.id`.
    pub name: String,
    /// The session to share with other proxies, for which the host must be built with
    /// [`across_processes`](hookcell::Builder::across_processes). With none, the run is a session.
    pub session: Option<SessionId>,
    /// The server.
    pub target: Target,
    /// The longest message from either side. By default it follows the limit on a context.
    pub max_message_bytes: Option<usize>,
    /// How long the server may make no progress while the proxy waits for it: after the client's
    /// input has ended, or with too many requests open.
    pub stall_limit: Duration,
}

/// The server behind a proxy.
pub enum Target {
    /// One that the proxy starts, and that speaks over stdio.
    Command {
        /// Its program.
        program: OsString,
        /// Its arguments.
        arguments: Vec<OsString>,
    },
    /// One that speaks Streamable HTTP.
    Remote(Remote),
}

/// Why a proxy's run ended.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    /// The client left, or the server ended with success.
    Completed,
    /// The server ended with a failure.
    ServerFailed(ExitStatus),
    /// The server closed its input or output while the client was still there, and was stopped.
    ServerDisconnected,
    /// The caller cancelled the run.
    Cancelled,
}

impl Proxy {
    /// Relays until either side ends or `cancel` is cancelled. No process of the server's group
    /// outlives it.
    ///
    /// # Errors
    /// If the server may not start, or cannot.
    pub async fn run(&self, host: &Host, cancel: &CancellationToken) -> Result<Exit, Error> {
        let session = ProxySession::new(host, &self.name, self.session.as_ref());
        let exit = match cancel.run_until_cancelled(session.ensure_started()).await {
            Some(Ok(())) => self.run_server(host, session.clone(), cancel).await,
            Some(Err(blocked)) => Err(Error::StartupBlocked(blocked)),
            None => Ok(Exit::Cancelled),
        };
        let reason = match exit {
            Ok(Exit::Completed) => "completed",
            Ok(Exit::Cancelled) => "cancelled",
            Ok(Exit::ServerFailed(_) | Exit::ServerDisconnected) | Err(_) => "error",
        };
        session.end(reason).await;
        exit
    }

    async fn run_server(
        &self,
        host: &Host,
        session: ProxySession,
        cancel: &CancellationToken,
    ) -> Result<Exit, Error> {
        let judge = Arc::new(Judge::new(session));
        let max_line = message_limit(host, self.max_message_bytes);
        let relay =
            |pipes: Pipes| Relay::new(Arc::clone(&judge), pipes, max_line, self.stall_limit);
        let exit = match &self.target {
            Target::Command { program, arguments } => {
                let (server, pipes, log) = Server::start(program, arguments)?;
                let mut log = tokio::spawn(stderr::relay(log, Arc::clone(&judge)));
                let exit = relay_until_cancelled(relay(pipes), server, cancel).await;
                // The server's last words often say why it ended.
                let patience = exit.map_or(KILL_TIMEOUT, |_| DRAIN_TIMEOUT);
                if timeout(patience, &mut log).await.is_err() {
                    log.abort();
                    log.await.ok();
                }
                exit
            }
            Target::Remote(remote) => {
                let upstream = Upstream::new(remote, max_line)?;
                let (bridge, pipes) = Bridge::start(upstream, Arc::clone(&judge), self.stall_limit)
                    .map_err(|error| Error::Client(error.into()))?;
                relay_until_cancelled(relay(pipes), bridge, cancel).await
            }
        };
        Ok(exit.unwrap_or(Exit::Cancelled))
    }
}

/// The longest message from either side, if the operator has `chosen` none.
pub(super) fn message_limit(host: &Host, chosen: Option<usize>) -> usize {
    chosen.unwrap_or_else(|| host.config().max_context_bytes.max(MIN_MESSAGE_LIMIT))
}

/// `None` if it was cancelled. Either way, the server has ended.
async fn relay_until_cancelled(
    mut relay: Relay,
    mut server: impl Running,
    cancel: &CancellationToken,
) -> Option<Exit> {
    let relayed = relay_to_end(&mut relay, &mut server);
    let exit = cancel.run_until_cancelled(relayed).await;
    relay.close_server();
    relay.cancel_jobs().await;
    if exit.is_none() {
        stop(&mut relay, &mut server).await;
        // The server's last answers may have started more.
        relay.cancel_jobs().await;
    }
    exit
}

/// Relays until either side ends, and then delivers what is still on its way.
async fn relay_to_end(relay: &mut Relay, server: &mut impl Running) -> Exit {
    let client_ended = |relay: &Relay| relay.client.ended || relay.client_left();
    let server_ended = |relay: &Relay| relay.server.ended || !relay.server.writer.is_open();
    tokio::select! {
        () = relay.until(|relay| client_ended(relay) || server_ended(relay)) => {}
        () = server.exited() => {}
    }
    if client_ended(relay) {
        let delivery = server.wait_for_delivery(relay.stall_limit);
        tokio::select! {
            () = finish_accepted(relay, delivery) => {}
            () = server.exited() => {}
        }
        // A client that has left gets no answers, but may still want its last calls to be made.
        timeout(DRAIN_TIMEOUT, relay.until(Relay::all_sent))
            .await
            .ok();
    }
    relay.close_server();
    timeout(DRAIN_TIMEOUT, relay.during(server.exited()))
        .await
        .ok();
    let status = server.status();
    stop(relay, server).await;
    read_rest(relay).await;

    let (exit, cause) = match status {
        Some(status) if status.success() => (Exit::Completed, "the server ended".to_owned()),
        Some(status) => (
            Exit::ServerFailed(status),
            format!("the server ended with {status}"),
        ),
        None if client_ended(relay) => (Exit::Completed, "the server was stopped".to_owned()),
        None => (
            Exit::ServerDisconnected,
            "the server closed its input or output".to_owned(),
        ),
    };
    if !matches!(exit, Exit::Completed) {
        warn!("{cause}");
    }
    relay.fail_unanswered(&cause);
    while_client_reads(relay, Relay::is_idle).await;
    relay.client.writer.drain().await;
    exit
}

/// Sends the server all that the client wrote, and waits for its answers while it makes progress.
async fn finish_accepted(relay: &mut Relay, delivery: impl Future<Output = bool>) {
    while_client_reads(relay, |relay| relay.all_sent() || relay.server.ended).await;
    if relay.client_left() {
        return;
    }
    // Some servers write their last answers only once their input has ended.
    relay.close_server();
    relay.last_progress = Instant::now();
    let is_delivered = tokio::select! {
        is_delivered = delivery => is_delivered,
        () = while_client_reads(relay, |relay| relay.server.ended) => false,
    };
    if is_delivered {
        relay.last_progress = Instant::now();
    }
    while_client_reads(relay, |relay| {
        relay.client.requests.is_empty() || relay.server.ended || relay.stalled
    })
    .await;
}

/// Relays until `done` holds, which can take as long as a person does, or the client stops reading.
async fn while_client_reads(relay: &mut Relay, done: impl Fn(&Relay) -> bool) {
    tokio::select! {
        () = relay.until(|relay| done(relay) || relay.client_left()) => {}
        () = wire::stdout_closed() => relay.client.writer.close(),
    }
}

/// Reads what the server wrote last. A process that left its group may keep the pipe open, so the
/// wait goes on only while the proxy or the client is the slow one.
async fn read_rest(relay: &mut Relay) {
    loop {
        let start = Instant::now();
        let rest = timeout(DRAIN_TIMEOUT, relay.until(|relay| relay.server.ended)).await;
        let was_behind = relay.last_progress.max(relay.client.writer.last_full()) > start
            || relay.server.jobs.is_full();
        if rest.is_ok() || !was_behind || relay.client_left() {
            return;
        }
    }
}

async fn stop(relay: &mut Relay, server: &mut impl Running) {
    server.terminate();
    // The output stays open while a process that the server started, as npx does, is still there.
    let gone = async {
        relay.until(|relay| relay.server.ended).await;
        server.exited().await;
    };
    timeout(KILL_TIMEOUT, gone).await.ok();
    server.kill().await;
}
