//! `hookcell console`: the web console, alone or beside another server.

mod token;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use hookcell::Host;
use hookcell_adapters::console::{Access, Console};
use hookcell_adapters::http::{ListenAddress, Listener, ServedPolicy, Shutdown};
use tokio_util::sync::CancellationToken;

use crate::explain::Explainer;
use crate::rehearsal::PlaceFlags;
use crate::{logging, policy, server, terminal};

const EXAMPLES: &str = "\
It prints its address. It uses the policy, the state store and the log of your agent's hook, with the
trusted policies of the repository that you start it in. Everyone signs in with a token of their own.

Examples:
  hookcell console token add dana
  hookcell console
  hookcell console --config team.toml --listen 0.0.0.0:8486 --console-host console.example.com
  hookcell serve --console 127.0.0.1:8486        Beside the service, or a gateway";

/// No request to the console waits for anything but the store and the log.
const DRAIN_SECONDS: u32 = 5;

/// Answer approvals, and see what the policy does, in a browser
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Option<ConsoleCommand>,
    /// Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8486")]
    listen: String,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    place: PlaceFlags,
}

#[derive(clap::Subcommand)]
enum ConsoleCommand {
    /// Make, list and revoke the tokens with which approvers sign in
    #[command(subcommand)]
    Token(token::Command),
}

#[derive(clap::Args)]
struct AccessFlags {
    #[command(flatten)]
    tokens: token::DirectoryFlag,
    /// A DNS name by which browsers reach the console. localhost and IP addresses need none
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    console_host: Vec<String>,
}

fn host_name(text: &str) -> Result<String> {
    let is_plain = |one: char| one.is_ascii_alphanumeric() || ".-_".contains(one);
    if text.is_empty() || !text.chars().all(is_plain) {
        bail!("give only the name, such as console.example.com, with no scheme or port");
    }
    Ok(text.to_owned())
}

impl AccessFlags {
    /// The access rule for a console at `address`. It tells a newcomer how to get in.
    fn read(&self, address: &ListenAddress) -> Result<Access> {
        let tokens = self.tokens.open()?;
        if tokens.list()?.is_empty() {
            terminal::note("Nobody can sign in to the console yet. In another terminal, run");
            terminal::note(&format!("  {}", self.tokens.add_command()));
            terminal::note("and paste the token that it prints into the page.");
        }
        if !address.socket().ip().to_canonical().is_loopback() {
            terminal::warn(
                "the console speaks plain HTTP, and tokens and payload cross it: put TLS in front",
            );
        }
        let hosts = self.console_host.clone();
        Ok(Access { tokens, hosts })
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    if let Some(ConsoleCommand::Token(command)) = args.command {
        return token::run(command, &args.access.tokens);
    }
    logging::show_log(flags.verbose);
    server::run(serve(args, flags))
}

async fn serve(args: Args, flags: &policy::Flags) -> Result<()> {
    let address = ListenAddress::resolve(&args.listen).await?;
    let explainer = Explainer::for_hook(flags, &args.place)?;
    let policy = explainer.policy()?;
    terminal::note(&policy.sentence());
    let builder = flags.following(policy, |config| config).across_processes();
    let loaded = ServedPolicy::load(builder).await;
    let host = loaded.map_err(policy::complete)?.host;
    let access = args.access.read(&address)?;
    let console = Console::new(host, access, explainer.into_function()).with_default_log();

    let shutdown = server::shutdown(DRAIN_SECONDS)?;
    let listener = server::listen(&address, "").await?;
    console.run(listener, &shutdown).await;
    Ok(())
}

/// The flags with which `serve` and `gateway` turn the console on.
#[derive(clap::Args)]
#[group(id = "console_flags")]
pub struct Flags {
    /// Also serve the web console, at an address of its own, such as 127.0.0.1:8486
    #[arg(long, value_name = "ADDR")]
    console: Option<String>,
    #[command(flatten)]
    access: AccessFlags,
}

impl Flags {
    /// The console of `host`, listening, if it was asked for.
    pub async fn open(&self, host: &Host, flags: &policy::Flags) -> Result<Beside> {
        let Some(address) = &self.console else {
            return Ok(Beside(None));
        };
        let address = ListenAddress::resolve(address).await?;
        let explain = Explainer::for_server(flags)?.into_function();
        let console = Console::new(host.clone(), self.access.read(&address)?, explain);
        Ok(Beside(Some((console, address.bind().await?))))
    }
}

/// A console that runs beside another server, or none.
pub struct Beside(Option<(Console, Listener)>);

impl Beside {
    /// For a server that writes to the default log.
    pub fn with_default_log(self) -> Self {
        Self((self.0).map(|(console, listener)| (console.with_default_log(), listener)))
    }

    /// Prints the console's address, and runs `server`. The console outlasts the server's drain, so
    /// that questions which still wait can be answered.
    pub async fn run(self, server: impl Future<Output = ()>) {
        let Some((console, listener)) = self.0 else {
            return server.await;
        };
        // Whoever started the server may have read only the first line, and closed the pipe.
        writeln!(io::stdout(), "http://{}", listener.address()).ok();
        let never = Shutdown::new(CancellationToken::new(), Duration::ZERO);
        tokio::select! {
            () = server => {}
            () = console.run(listener, &never) => {}
        }
    }
}
