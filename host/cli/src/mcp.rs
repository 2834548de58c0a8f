//! `hookcell mcp`: stands between an MCP client and a stdio server.
//!
//! `wire` and `message` read each side, `proxy` pairs responses with requests, and `guard` turns
//! both into steps. This file starts the server, and sees to it that the server ends.

mod guard;
mod message;
mod object;
mod outline;
mod proxy;
mod recent;
mod requests;
mod server;
mod wire;

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use hookcell::{Agent, Config, StateUrl};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use self::guard::Guard;
use self::proxy::Proxy;
use self::server::Server;
use crate::{policy, terminal};

/// Once the client has left: the time for its last calls to be judged, and then to be answered.
const LAST_CALLS: Duration = Duration::from_secs(5);
/// The time between SIGTERM and SIGKILL.
const LAST_WORDS: Duration = Duration::from_secs(1);

const EXAMPLES: &str = "\
Put this where the client's settings name the server's command. It reads --config, else
~/.config/hookcell/hookcell.toml, else the built-in policy, and never a file in the working directory.

Example:
  hookcell mcp --name files -- npx -y @modelcontextprotocol/server-filesystem ~/notes";

/// Guard an MCP server that speaks over stdio
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What interceptors see as `agent.id`, to tell this server from others
    #[arg(long, default_value = "mcp", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
    /// Refuse a longer message, from either side
    #[arg(long, value_name = "MIB", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..=1024))]
    max_message_mb: u16,
    /// The server's command and its arguments
    #[arg(last = true, required = true)]
    server: Vec<OsString>,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let builder = flags.watching(flags.user_policy()?, with_user_state);
    hookcell::executor::multi_threaded()?.block_on(async {
        let host = policy::load(builder).await?;
        let id = uuid::Uuid::new_v4().to_string();
        let guard = Guard::new(host.session_for(Agent::new(&args.name, "mcp"), &id));
        let ending = match guard.start().await {
            Ok(()) => serve(&args, &guard).await,
            Err(blocked) => Err(anyhow::anyhow!(
                "the server was not started, since agent_startup was {blocked}"
            )),
        };
        let reason = match ending {
            Ok(Ending::Completed) => "completed",
            Ok(Ending::Signal(_)) => "cancelled",
            Ok(Ending::Failed(_)) | Err(_) => "error",
        };
        guard.end(reason).await;
        Ok(match ending? {
            Ending::Completed => ExitCode::SUCCESS,
            Ending::Failed(code) => ExitCode::from(code),
            Ending::Signal(kind) => ExitCode::from(server::code_for_signal(kind.as_raw_value())),
        })
    })
}

/// Shares the hooks' state, where `hookcell approvals` looks for the queue.
fn with_user_state(mut config: Config) -> Config {
    if let (StateUrl::Memory, Some(file)) = (&config.state.url, policy::user_state()) {
        config.state.url = StateUrl::Sqlite(file);
    }
    config
}

enum Ending {
    Completed,
    /// The server ended by itself, with this code.
    Failed(u8),
    Signal(SignalKind),
}

async fn serve(args: &Args, guard: &Guard) -> Result<Ending> {
    let [program, arguments @ ..] = &args.server[..] else {
        bail!("name the server's command after --");
    };
    let signalled = first_signal()?;
    let (mut server, pipes) = Server::start(program, arguments)?;
    let mut proxy = Proxy::new(guard.clone(), pipes, usize::from(args.max_message_mb) << 20);
    let ending = tokio::select! {
        ending = converse(&mut proxy, &mut server) => ending,
        kind = signalled => {
            proxy.close_server();
            proxy.abandon().await;
            stop(&mut proxy, &mut server).await;
            Ending::Signal(kind)
        }
    };
    proxy.abandon().await;
    Ok(ending)
}

/// Listens from the time of the call, and not only from the first poll.
fn first_signal() -> Result<impl Future<Output = SignalKind>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => SignalKind::terminate(),
            _ = interrupt.recv() => SignalKind::interrupt(),
            _ = hangup.recv() => SignalKind::hangup(),
        }
    })
}

/// Relays until either side ends, and then delivers what is still on its way.
async fn converse(proxy: &mut Proxy, server: &mut Server) -> Ending {
    tokio::select! {
        () = proxy.until(|proxy| proxy.client_ended || proxy.server_ended || !proxy.is_server_open()) => {}
        () = server.exited() => {}
    }
    if proxy.client_ended {
        timeout(LAST_CALLS, proxy.until(Proxy::all_sent)).await.ok();
    }
    proxy.close_server();
    timeout(LAST_CALLS, proxy.during(server.exited()))
        .await
        .ok();
    let status = server.status();
    stop(proxy, server).await;
    // What the server wrote last is still in the pipe.
    let rest = proxy.until(|proxy| proxy.server_ended);
    timeout(LAST_CALLS, rest).await.ok();

    let (ending, cause) = match status {
        Some(status) if status.success() => (Ending::Completed, "the server ended".to_owned()),
        Some(status) => (
            Ending::Failed(server::code_for(status)),
            format!("the server ended with {status}"),
        ),
        None if proxy.client_ended => (Ending::Completed, "the server was stopped".to_owned()),
        None => (
            Ending::Failed(1),
            "the server closed its input or output".to_owned(),
        ),
    };
    if matches!(ending, Ending::Failed(_)) {
        terminal::warn(&cause);
    }
    proxy.fail_unanswered(&cause);
    // A result may be waiting for a person, which is worth it only while the client is there.
    proxy
        .until(|proxy| proxy.is_idle() || proxy.client_ended)
        .await;
    timeout(LAST_CALLS, proxy.until(Proxy::is_idle)).await.ok();
    proxy.close_client().await;
    ending
}

async fn stop(proxy: &mut Proxy, server: &mut Server) {
    server.terminate();
    // The output stays open while a process that the server started, as npx does, is still there.
    let gone = async {
        proxy.until(|proxy| proxy.server_ended).await;
        server.exited().await;
    };
    timeout(LAST_WORDS, gone).await.ok();
    server.kill().await;
}
