//! `hookcell mcp`: stands between an MCP client and a server.

mod listen;
mod oauth;
mod remote;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell::{Builder, Config, StateUrl, directories};
use hookcell_adapters::mcp::{Exit, HttpProxy, Proxy, Remote, SessionId, Target};
use hookcell_adapters::telemetry;
use tokio::signal::unix::SignalKind;

pub use self::oauth::login_command;
pub use self::remote::parse_url;
use crate::{logging, policy, server, signals, terminal};

const SESSION_VARIABLE: &str = "HOOKCELL_SESSION";

const EXAMPLES: &str = "\
Put this where the client's settings name the server's command, as `hookcell install AGENT --mcp`
does. It reads --config, else ~/.config/hookcell/hookcell.toml, else the built-in policy.
/etc/hookcell/hookcell.toml stands above that, and a repository's policy below it once you trust it.

Examples:
  hookcell mcp --name files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  hookcell mcp --name web --session research -- uvx mcp-server-fetch
  hookcell mcp --name tracker --url https://tracker.example/mcp --header-file tracker.headers
  hookcell mcp --url https://tracker.example/mcp --login
  hookcell mcp --name tracker --url https://tracker.example/mcp --listen 127.0.0.1:8486";

/// Guard an MCP server that speaks over stdio or HTTP
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What interceptors see as `agent.id`, to tell this server from others
    #[arg(long, default_value = "mcp", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
    /// Proxies with one id share labels and budgets [default: $HOOKCELL_SESSION, else a session
    /// that ends with this run, or with --listen one for each caller]
    #[arg(long, value_name = "ID")]
    session: Option<OsString>,
    /// Refuse a longer message, from either side [default: max_context_mb, and at least 64]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u16).range(1..=1024))]
    max_message_mb: Option<u16>,
    /// Once the client's input has ended, give up on a server that makes no progress for this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    stall_seconds: NonZeroU32,
    /// Where state and the default log are kept [default: ~/.local/state/hookcell]
    #[arg(long, value_name = "DIR", value_parser = policy::path_parser())]
    state_dir: Option<PathBuf>,
    /// Where compiled code is kept [default: $HOOKCELL_CACHE_DIR, else ~/.cache/hookcell]
    #[arg(long, value_name = "DIR", value_parser = policy::path_parser())]
    cache_dir: Option<PathBuf>,
    /// Marks an entry that `install --mcp` wrote, and that `uninstall` restores
    #[arg(long, value_name = "AGENT")]
    wrapped_for: Option<String>,
    /// The server's command and its arguments
    #[arg(last = true)]
    server: Vec<OsString>,
    #[command(flatten)]
    remote: remote::Flags,
    #[command(flatten)]
    oauth: oauth::Flags,
    #[command(flatten)]
    http: listen::Flags,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let (name, session) = (args.name, session_id(args.session)?);
    let max_message_bytes = args.max_message_mb.map(|mib| usize::from(mib) << 20);
    if let Some(directory) = args.state_dir {
        directories::move_state(std::path::absolute(directory)?);
    }
    let remote = match args.remote.url_and_headers()? {
        Some((url, headers)) if args.oauth.is_command() => return args.oauth.run(&url, &headers),
        Some((url, headers)) => {
            let credential = args.oauth.credential(&url, headers)?;
            Some(Remote { url, credential })
        }
        None => None,
    };
    let policy = match args.http.listen {
        // Its callers work in any directory.
        Some(_) => flags.user_policy()?,
        None => flags.user_policy()?.in_working_directory()?,
    };
    if !flags.given() || policy.announcement().is_some() {
        // The client decides on this process's environment, and so on what is found.
        let reason = policy.location.reason();
        terminal::note(&format!(
            "Hookcell's policy is {}, {reason}.",
            policy.origin
        ));
    }
    let mut builder = match (&args.http.listen, &session) {
        (Some(_), _) => flags.following(policy, |config| config),
        (None, Some(_)) => flags.watching(policy, |config| config).across_processes(),
        (None, None) => flags.watching(policy, with_user_state),
    };
    builder = builder.default_audit_log();
    if args.cache_dir.is_some() {
        builder = builder.cache_dir(args.cache_dir);
    }

    if let Some(address) = &args.http.listen {
        let proxy = HttpProxy {
            name,
            session,
            session_per: args.http.session_per(),
            remote: remote.context("--listen needs --url")?,
            max_message_bytes,
        };
        logging::show_log(flags.verbose);
        return server::run(args.http.serve(address, proxy, builder));
    }
    let proxy = Proxy {
        name,
        session,
        target: remote.map_or_else(|| command(args.server), |it| Ok(Target::Remote(it)))?,
        max_message_bytes,
        stall_limit: Duration::from_secs(args.stall_seconds.get().into()),
    };
    relay_stdio(&proxy, builder)
}

fn command(words: Vec<OsString>) -> Result<Target> {
    let mut words = words.into_iter();
    Ok(Target::Command {
        program: words
            .next()
            .context("name the server: its command after --, or its --url")?,
        arguments: words.collect(),
    })
}

fn relay_stdio(proxy: &Proxy, builder: Builder) -> Result<ExitCode> {
    logging::show_warnings();
    let runtime = hookcell::executor::multi_threaded()?;
    let exit = runtime.block_on(async {
        let host = policy::load(telemetry::traced(builder)).await?;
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
    });
    telemetry::flush(server::EXIT_TIME);
    exit
}

/// An unusable id is an error, since a session of the proxy's own would silently share nothing.
fn session_id(flag: Option<OsString>) -> Result<Option<SessionId>> {
    let (id, origin) = match (flag, std::env::var_os(SESSION_VARIABLE)) {
        (Some(id), _) => (id, "--session"),
        (None, Some(id)) => (id, SESSION_VARIABLE),
        (None, None) => return Ok(None),
    };
    let id = id
        .to_str()
        .with_context(|| format!("{origin}: a session id must be UTF-8"))?;
    id.parse().map(Some).context(origin)
}

/// The exit code that a shell would give.
fn killed_by(signal: i32) -> ExitCode {
    ExitCode::from((128 + signal) as u8)
}

/// Uses the store where `hookcell approvals` looks for the queue. Unlike `across_processes`, this
/// leaves the session to be removed at its shutdown.
fn with_user_state(mut config: Config) -> Config {
    if let (StateUrl::Memory, Some(file)) = (&config.state.url, directories::state_file()) {
        config.state.url = StateUrl::Sqlite(file);
    }
    config
}
