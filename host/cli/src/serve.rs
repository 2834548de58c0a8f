//! `hookcell serve`: the host as an HTTP service.

use std::io::{self, Write};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell_adapters::http::{ListenAddress, Shutdown, Token};
use hookcell_adapters::service::{Access, Service};
use tokio::signal::unix::SignalKind;

use crate::{logging, policy, signals};

const EXAMPLES: &str = "\
It prints its address, reloads the policy when its files change, and drains on SIGTERM.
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
    /// The most emissions at once, those that wait for approval included. More get a 503
    #[arg(long, value_name = "N", default_value = "256")]
    max_concurrent: NonZeroU16,
    /// How long requests under way may take after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    drain_seconds: u32,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    logging::show_log(flags.verbose);
    hookcell::executor::multi_threaded()?.block_on(serve(args, flags))?;
    Ok(ExitCode::SUCCESS)
}

async fn serve(args: Args, flags: &policy::Flags) -> Result<()> {
    let address = ListenAddress::resolve(&args.listen).await?;
    let emitter = token(args.token_file.as_deref(), "HOOKCELL_TOKEN")?;
    let approver = token(
        args.approver_token_file.as_deref(),
        "HOOKCELL_APPROVER_TOKEN",
    )?;
    let access = Access::new(emitter, approver, address.socket().ip())?;
    let builder = flags.following(flags.policy()?, |config| config);
    let service = Service::load(builder, access)
        .await
        .map_err(policy::complete)?;

    let (stop, _) = signals::cancel_on(&[SignalKind::terminate(), SignalKind::interrupt()])?;
    let shutdown = Shutdown::new(stop, Duration::from_secs(args.drain_seconds.into()));
    let listener = address.bind().await?;
    writeln!(io::stdout(), "http://{}", listener.address())?;
    service.run(listener, args.max_concurrent, shutdown).await;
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
