//! `hookcell gateway`: stands between an agent and its model's API.

use std::num::NonZeroU16;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use hookcell_adapters::gateway::{Access, BaseUrl, Gateway, Upstreams};
use hookcell_adapters::http::ListenAddress;

use crate::{console, logging, policy, server};

const EXAMPLES: &str = "\
Clients use http://ADDR/v1 as OpenAI's base URL and http://ADDR as Anthropic's, with their own keys.
It prints its address, reloads the policy when its files change, and drains on SIGTERM or SIGHUP.
With --verbose it logs each emission. No log line holds payload or a key.

Examples:
  hookcell gateway --anthropic https://api.anthropic.com
  hookcell gateway --openai https://api.openai.com/v1 --listen 0.0.0.0:8485 --token-file gateway.token";

/// Guard the calls that agents make to OpenAI's and Anthropic's APIs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
// A call holds its place until its stream ends, which takes far longer than an emission.
#[command(mut_arg("max_concurrent", |limit| limit.default_value("1024")))]
pub struct Args {
    /// Any address but loopback needs a token. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8485")]
    listen: String,
    /// The base URL for Chat Completions and Responses, such as https://api.openai.com/v1
    #[arg(long, value_name = "URL", required_unless_present = "anthropic")]
    openai: Option<BaseUrl>,
    /// The base URL for Messages, such as https://api.anthropic.com
    #[arg(long, value_name = "URL")]
    anthropic: Option<BaseUrl>,
    /// Send a sign of life on a stream that has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value = "10")]
    keep_alive_seconds: NonZeroU16,
    #[command(flatten)]
    server: server::Flags,
    #[command(flatten)]
    console: console::Flags,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    logging::show_log(flags.verbose);
    hookcell_adapters::http::limits::raise_descriptor_limit();
    server::run(serve(args, flags))
}

async fn serve(args: Args, flags: &policy::Flags) -> Result<()> {
    let address = ListenAddress::resolve(&args.listen).await?;
    let access = Access(args.server.token(&address)?);
    let upstreams = Upstreams::new(args.openai, args.anthropic)?;
    let builder = server::builder(flags)?;
    let builder = builder.across_processes().default_audit_log();
    let gateway = Gateway::load(builder, upstreams, access).await;
    let gateway = gateway.map_err(policy::complete)?;
    let console = args.console.open(gateway.host(), flags).await?;

    let shutdown = args.server.shutdown()?;
    let listener = server::listen(&address, "").await?;
    let keep_alive = Duration::from_secs(args.keep_alive_seconds.get().into());
    let limits = args.server.limits();
    let served = gateway.run(listener, limits, keep_alive, shutdown);
    console.with_default_log().run(served).await;
    Ok(())
}
