//! What the commands that listen share: their flags, tokens, signals and runtime.

use std::io::{self, Write};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hookcell::Builder;
use hookcell_adapters::http::limits::Limits;
use hookcell_adapters::http::{ClientToken, ListenAddress, Listener, Shutdown, Token};
use hookcell_adapters::telemetry;
use tokio::signal::unix::SignalKind;

use crate::{policy, signals};

/// How long a host that has finished waits for its last spans to be sent, and its last tasks to end.
pub const EXIT_TIME: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(id = "server_flags")]
pub struct Flags {
    /// Holds the token that clients must send [default: $HOOKCELL_TOKEN, else none is needed]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The most requests at once, apart from those that wait for approval. More get a 503
    #[arg(long, value_name = "N", default_value = "256")]
    max_concurrent: NonZeroU16,
    /// The most requests that wait for approval. More are denied
    #[arg(long, value_name = "N", default_value = "256")]
    max_waiting: NonZeroU16,
    /// The most that the bodies under way may total. Those that wait for approval get as much again
    #[arg(long, value_name = "MIB", default_value = "256")]
    max_bodies_mb: NonZeroU16,
    /// Close a connection that sends no request for this long. Keep it above the load balancer's limit
    #[arg(long, value_name = "SECONDS", default_value = "75")]
    idle_seconds: NonZeroU32,
    /// How long requests under way may take after a signal. The process ends at most 2 s later
    // Kubernetes sends SIGKILL after 30 s.
    #[arg(long, value_name = "SECONDS", default_value_t = 25)]
    drain_seconds: u32,
}

impl Flags {
    /// The token that clients of a server at `address` must send.
    pub fn token(&self, address: &ListenAddress) -> Result<ClientToken> {
        let token = token(self.token_file.as_deref(), "HOOKCELL_TOKEN")?;
        Ok(ClientToken::new(token, address.socket().ip())?)
    }

    pub fn limits(&self) -> Limits {
        Limits {
            max_concurrent: self.max_concurrent,
            max_waiting: self.max_waiting,
            max_body_bytes: usize::from(self.max_bodies_mb.get()) << 20,
            idle: Duration::from_secs(self.idle_seconds.get().into()),
        }
    }

    /// From now on, a signal begins the shutdown.
    pub fn shutdown(&self) -> Result<Shutdown> {
        shutdown(self.drain_seconds)
    }
}

/// From now on, a signal begins a shutdown that drains for this long.
pub fn shutdown(drain_seconds: u32) -> Result<Shutdown> {
    let mut kinds = vec![SignalKind::terminate(), SignalKind::interrupt()];
    // Under `nohup` a server is meant to outlive its terminal.
    kinds.extend(Some(SignalKind::hangup()).filter(|kind| !signals::is_ignored(*kind)));
    let (stop, _) = signals::cancel_on(&kinds)?;
    Ok(Shutdown::new(
        stop,
        Duration::from_secs(drain_seconds.into()),
    ))
}

/// Runs a server to its end.
pub fn run(serve: impl Future<Output = Result<()>>) -> Result<ExitCode> {
    let runtime = hookcell::executor::multi_threaded()?;
    let served = runtime.block_on(serve);
    let deadline = Instant::now() + EXIT_TIME;
    telemetry::flush(EXIT_TIME);
    // Dropping it would wait for a reload that is compiling, or a write that is stuck.
    runtime.shutdown_timeout(deadline.saturating_duration_since(Instant::now()));
    served.map(|()| ExitCode::SUCCESS)
}

/// Finds the policy, and gives a builder whose host follows changes to its files.
pub fn builder(flags: &policy::Flags) -> Result<Builder> {
    let policy = flags.policy()?;
    if let Some(text) = policy.announcement() {
        tracing::info!("{text}");
    }
    Ok(flags.following(policy, |config| config))
}

/// Starts to listen, and prints the URL of `path` there.
pub async fn listen(address: &ListenAddress, path: &str) -> Result<Listener> {
    let listener = address.bind().await?;
    writeln!(io::stdout(), "http://{}{path}", listener.address())?;
    Ok(listener)
}

/// The token in `file`, else in the environment `variable`.
pub fn token(file: Option<&Path>, variable: &str) -> Result<Option<Token>> {
    let (text, origin) = match (file, std::env::var_os(variable)) {
        (Some(file), _) => {
            let name = file.display().to_string();
            let text = hookcell_adapters::input::read_text(file);
            (text.with_context(|| format!("cannot read {name}"))?, name)
        }
        (None, Some(text)) => (text.to_string_lossy().into_owned(), variable.to_owned()),
        (None, None) => return Ok(None),
    };
    text.parse().map(Some).context(origin)
}
