//! `hookcell mcp --listen`: serves Streamable HTTP in front of a remote server.

use std::num::NonZeroU16;
use std::time::Duration;

use anyhow::Result;
use hookcell::Builder;
use hookcell_adapters::http::{ListenAddress, ServedPolicy, limits};
use hookcell_adapters::mcp::{Access, ENDPOINT, HttpProxy, SessionPer};

use crate::{policy, server};

#[derive(clap::Args)]
#[command(next_help_heading = "Serving clients over HTTP")]
#[command(mut_group("server_flags", |group| group.requires("listen")))]
#[group(skip)]
pub struct Flags {
    /// Serve http://ADDR/mcp in place of stdio, in front of --url. Any address but loopback needs a
    /// token. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", conflicts_with_all = ["server", "stall_seconds"])]
    pub listen: Option<String>,
    /// What has labels and budgets of its own, unless a request or --session names a session
    #[arg(
        long,
        value_name = "UNIT",
        default_value = "caller",
        requires = "listen"
    )]
    session_per: Unit,
    /// Send a sign of life to a client that has waited this long for a verdict
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "10",
        requires = "listen"
    )]
    keep_alive_seconds: NonZeroU16,
    #[command(flatten)]
    server: server::Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Unit {
    /// A client's own credential, if it sends one, and its address
    Caller,
    /// An MCP session. A client that opens one for each call then sheds its labels
    McpSession,
}

impl Flags {
    pub fn session_per(&self) -> SessionPer {
        match self.session_per {
            Unit::Caller => SessionPer::Caller,
            Unit::McpSession => SessionPer::McpSession,
        }
    }

    pub async fn serve(&self, address: &str, proxy: HttpProxy, builder: Builder) -> Result<()> {
        limits::raise_descriptor_limit();
        let address = ListenAddress::resolve(address).await?;
        let access = Access(self.server.token(&address)?);
        let policy = ServedPolicy::load(builder.across_processes()).await;
        let policy = policy.map_err(policy::complete)?;

        let (limits, shutdown) = (self.server.limits(), self.server.shutdown()?);
        let listener = server::listen(&address, ENDPOINT).await?;
        let keep_alive = Duration::from_secs(self.keep_alive_seconds.get().into());
        Ok(proxy
            .run(policy, access, listener, limits, keep_alive, shutdown)
            .await?)
    }
}
