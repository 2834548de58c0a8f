//! `hookcell serve`: the host as an HTTP service.

use std::io::{self, Write};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell_adapters::http::{ListenAddress, Shutdown, Token};
use hookcell_adapters::service::{Access, Limits, Service};
use tokio::signal::unix::SignalKind;

use crate::{logging, policy, signals};

const EXAMPLES: &str = "\
It prints its address, reloads the policy when its files change, and drains on SIGTERM or SIGHUP.
With --verbose it logs each emission. No log line holds payload.

Examples:
  hookcell serve
  curl --json @context.json http://127.0.0.1:8484/v1/emit
  hookcell serve --listen 0.0.0.0:8484 --token-file emit.token --approver-token-file approve.token";

/// Judge contexts over HTTP
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Any address but loopback needs a token. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8484")]
    listen: String,
    /// Holds the bearer token that may emit [default: $HOOKCELL_TOKEN, else none is needed]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Holds the token that may approve [default: $HOOKCELL_APPROVER_TOKEN, else nobody may]
    #[arg(long, value_name = "FILE")]
    approver_token_file: Option<PathBuf>,
    /// The most emissions at once, apart from those that wait for approval. More get a 503
    #[arg(long, value_name = "N", default_value = "256")]
    max_concurrent: NonZeroU16,
    /// The most emissions that wait for approval. More are denied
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

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    logging::show_log(flags.verbose);
    let runtime = hookcell::executor::multi_threaded()?;
    let served = runtime.block_on(serve(args, flags));
    // Dropping it would wait for a reload that is compiling, or a write that is stuck.
    runtime.shutdown_timeout(Duration::from_secs(1));
    served.map(|()| ExitCode::SUCCESS)
}

async fn serve(args: Args, flags: &policy::Flags) -> Result<()> {
    let address = ListenAddress::resolve(&args.listen).await?;
    let emitter = token(args.token_file.as_deref(), "HOOKCELL_TOKEN")?;
    let approver = token(
        args.approver_token_file.as_deref(),
        "HOOKCELL_APPROVER_TOKEN",
    )?;
    let access = Access::new(emitter, approver, address.socket().ip())?;
    let policy = flags.policy()?;
    if let Some(text) = policy.location.announcement() {
        tracing::info!("{text}");
    }
    let builder = flags.following(policy, |config| config);
    let service = Service::load(builder, access)
        .await
        .map_err(policy::complete)?;

    let mut kinds = vec![SignalKind::terminate(), SignalKind::interrupt()];
    // Under `nohup` the service is meant to outlive its terminal.
    kinds.extend(Some(SignalKind::hangup()).filter(|kind| !signals::is_ignored(*kind)));
    let (stop, _) = signals::cancel_on(&kinds)?;
    let shutdown = Shutdown::new(stop, Duration::from_secs(args.drain_seconds.into()));
    let listener = address.bind().await?;
    writeln!(io::stdout(), "http://{}", listener.address())?;
    let limits = Limits {
        max_concurrent: args.max_concurrent,
        max_waiting: args.max_waiting,
        max_body_bytes: usize::from(args.max_bodies_mb.get()) << 20,
        idle: Duration::from_secs(args.idle_seconds.get().into()),
    };
    service.run(listener, limits, shutdown).await;
    Ok(())
}

/// The token in `file`, else in the environment `variable`.
fn token(file: Option<&Path>, variable: &str) -> Result<Option<Token>> {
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
