//! Starts the server, relays for it, and sees to it that the server ends.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::Duration;

use hookcell::Host;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::error::Error;
use super::judge::Judge;
use super::relay::Relay;
use super::server::Server;
use super::session::ProxySession;
use super::session_id::SessionId;

/// The limit on each stage of an orderly end, such as judging the client's last calls.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
/// The time between SIGTERM and SIGKILL.
const KILL_TIMEOUT: Duration = Duration::from_secs(1);

/// A proxy between a client on this process's standard streams and a server that it starts.
pub struct Proxy {
    /// What interceptors see as `agent.id`.
    pub name: String,
    /// The session to share with other proxies, for which the host must be built with
    /// [`across_processes`](hookcell::Builder::across_processes). With none, the run is a session.
    pub session: Option<SessionId>,
    /// The server's program.
    pub program: OsString,
    /// The server's arguments.
    pub arguments: Vec<OsString>,
    /// The longest message from either side.
    pub max_message_bytes: usize,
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
            Some(Ok(())) => self.run_server(session.clone(), cancel).await,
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
        session: ProxySession,
        cancel: &CancellationToken,
    ) -> Result<Exit, Error> {
        let (mut server, pipes) = Server::start(&self.program, &self.arguments)?;
        let mut relay = Relay::new(Judge::new(session), pipes, self.max_message_bytes);
        let relayed = relay_to_end(&mut relay, &mut server);
        let exit = cancel.run_until_cancelled(relayed).await;
        relay.close_server();
        relay.jobs.cancel_all().await;
        if exit.is_none() {
            stop(&mut relay, &mut server).await;
            // The server's last answers may have started more.
            relay.jobs.cancel_all().await;
        }
        Ok(exit.unwrap_or(Exit::Cancelled))
    }
}

/// Relays until either side ends, and then delivers what is still on its way.
async fn relay_to_end(relay: &mut Relay, server: &mut Server) -> Exit {
    let ended = |relay: &Relay| relay.client_ended || relay.server_ended || !relay.server.is_open();
    tokio::select! {
        () = relay.until(ended) => {}
        () = server.exited() => {}
    }
    if relay.client_ended {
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
    // What the server wrote last is still in the pipe.
    let rest = relay.until(|relay| relay.server_ended);
    timeout(DRAIN_TIMEOUT, rest).await.ok();

    let (exit, cause) = match status {
        Some(status) if status.success() => (Exit::Completed, "the server ended".to_owned()),
        Some(status) => (
            Exit::ServerFailed(status),
            format!("the server ended with {status}"),
        ),
        None if relay.client_ended => (Exit::Completed, "the server was stopped".to_owned()),
        None => (
            Exit::ServerDisconnected,
            "the server closed its input or output".to_owned(),
        ),
    };
    if !matches!(exit, Exit::Completed) {
        warn!("{cause}");
    }
    relay.fail_unanswered(&cause);
    // A result may be waiting for a person, which is worth it only while the client is there.
    relay
        .until(|relay| relay.is_idle() || relay.client_ended)
        .await;
    timeout(DRAIN_TIMEOUT, relay.until(Relay::is_idle))
        .await
        .ok();
    relay.close_client().await;
    exit
}

async fn stop(relay: &mut Relay, server: &mut Server) {
    server.terminate();
    // The output stays open while a process that the server started, as npx does, is still there.
    let gone = async {
        relay.until(|relay| relay.server_ended).await;
        server.exited().await;
    };
    timeout(KILL_TIMEOUT, gone).await.ok();
    server.kill().await;
}
