//! `hookcell serve`: the host as an HTTP service.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hookcell_adapters::http::ListenAddress;
use hookcell_adapters::service::{Access, Service};

use crate::{console, logging, policy, server};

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
    /// Holds the token that may approve [default: $HOOKCELL_APPROVER_TOKEN, else nobody may]
    #[arg(long, value_name = "FILE")]
    approver_token_file: Option<PathBuf>,
    #[command(flatten)]
    server: server::Flags,
    #[command(flatten)]
    console: console::Flags,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    logging::show_log(flags.verbose);
    server::run(serve(args, flags))
}

async fn serve(args: Args, flags: &policy::Flags) -> Result<()> {
    let address = ListenAddress::resolve(&args.listen).await?;
    let emitter = args.server.token(&address)?;
    let approver = server::token(
        args.approver_token_file.as_deref(),
        "HOOKCELL_APPROVER_TOKEN",
    )?;
    let access = Access::new(emitter, approver)?;
    let service = Service::load(server::builder(flags)?, access).await;
    let service = service.map_err(policy::complete)?;
    let console = args.console.open(service.host(), flags).await?;

    let shutdown = args.server.shutdown()?;
    let listener = server::listen(&address, "").await?;
    let served = service.run(listener, args.server.limits(), shutdown);
    console.run(served).await;
    Ok(())
}
