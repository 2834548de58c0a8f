//! `hookcell mcp`: stands between an MCP client and a stdio server.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell::{Config, StateUrl};
use hookcell_adapters::mcp::{Exit, Proxy};
use tokio::signal::unix::SignalKind;

use crate::{logging, policy, signals};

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
    let mut server = args.server.into_iter();
    let proxy = Proxy {
        name: args.name,
        program: server
            .next()
            .context("name the server's command after --")?,
        arguments: server.collect(),
        max_message_bytes: usize::from(args.max_message_mb) << 20,
    };
    let builder = flags.watching(flags.user_policy()?, with_user_state);
    logging::show_warnings();
    hookcell::executor::multi_threaded()?.block_on(async {
        let host = policy::load(builder).await?;
        let (cancel, signal) = signals::cancel_on(&[
            SignalKind::terminate(),
            SignalKind::interrupt(),
            SignalKind::hangup(),
        ])?;
        Ok(match proxy.run(&host, &cancel).await? {
            Exit::Completed => ExitCode::SUCCESS,
            Exit::ServerDisconnected => ExitCode::FAILURE,
            Exit::ServerFailed(status) => match status.signal() {
                Some(signal) => killed_by(signal),
                None => ExitCode::from(status.code().unwrap_or(1) as u8),
            },
            Exit::Cancelled => killed_by(signal.await?.as_raw_value()),
        })
    })
}

/// The exit code that a shell would give.
fn killed_by(signal: i32) -> ExitCode {
    ExitCode::from((128 + signal) as u8)
}

/// Shares the hooks' state, where `hookcell approvals` looks for the queue.
fn with_user_state(mut config: Config) -> Config {
    if let (StateUrl::Memory, Some(file)) = (&config.state.url, policy::user_state()) {
        config.state.url = StateUrl::Sqlite(file);
    }
    config
}
