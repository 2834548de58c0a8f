//! `hookcell hook`: one process for each event of a coding agent.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::time::Duration;

use anyhow::{Result, anyhow};
use hookcell::{BoxError, Builder, Config};
use hookcell_adapters::agents::hook::{self, FoundPolicy, PolicySource, Response};
use hookcell_adapters::agents::timeouts::{DEFAULT_DEADLINE_MS, DEFAULT_TIMEOUT_SECONDS};
use hookcell_adapters::agents::{CodingAgent, HookCommand, Installed, PolicyPaths, Reply, Scope};
use hookcell_adapters::json;

use crate::{agent, policy};

const EXAMPLES: &str = "\
`hookcell install` sets this up. It reads --config, else ~/.config/hookcell/hookcell.toml, else the
built-in policy. /etc/hookcell/hookcell.toml stands above that, and a repository's policy below it
once you trust it.

Example:
  hookcell hook claude-code < event.json";

/// Answer one hook event of a coding agent, from stdin
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_parser = agent::parser())]
    agent: &'static dyn CodingAgent,
    /// Deny after this long. Keep it below the hook's timeout in the agent's settings
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_DEADLINE_MS)]
    deadline_ms: u32,
    /// This is the machine's hook. Unless a flag names a policy, it takes that of the user's own hook
    #[arg(long)]
    system: bool,
    /// The event, for an agent whose payloads do not name it
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Read a command's output, and exit with 0 only if it has to be replaced. Nothing is recorded
    #[arg(long, hide = true)]
    precheck: bool,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let agent = args.agent;
    let mut flags = flags.clone();
    if args.system
        && !flags.given()
        && let Some(own) = Installed::of(agent, Scope::User)
    {
        // A path that cannot be resolved names no file, so the policy fails to load and denies.
        PolicyPaths {
            config: flags.config,
            plugins: flags.plugins,
        } = own.policy.resolved().unwrap_or(own.policy);
    }
    let policy = UserPolicy {
        agent,
        flags: &flags,
        args: &args,
    };
    if args.precheck {
        let replace =
            hook::precheck(agent, io::stdin(), &policy).map_err(|error| anyhow!(error))?;
        return Ok(ExitCode::from(u8::from(!replace)));
    }
    let limit = Duration::from_millis(args.deadline_ms.into());
    match hook::answer(agent, io::stdin(), &policy, limit, respond)? {}
}

struct UserPolicy<'a> {
    agent: &'static dyn CodingAgent,
    flags: &'a policy::Flags,
    args: &'a Args,
}

impl PolicySource for UserPolicy<'_> {
    fn read(&self, directories: Vec<PathBuf>) -> Result<FoundPolicy, BoxError> {
        let policy = self.flags.user_policy();
        let policy = policy.and_then(|policy| policy.in_project(directories));
        let policy = policy.map_err(|error| format!("{error:#}"))?;
        Ok(FoundPolicy {
            config: policy.config,
            notices: policy.notices,
        })
    }

    fn builder(&self, config: Config) -> Builder {
        self.flags.builder(config)
    }

    fn precheck_command(&self) -> Option<String> {
        let (config, plugins) = (self.flags.config.as_deref(), self.flags.plugins.as_deref());
        let hook = HookCommand::new(self.agent.name(), config, plugins, DEFAULT_TIMEOUT_SECONDS);
        Some(format!("{} --precheck", hook.ok()?.line))
    }

    fn paths(&self) -> PolicyPaths {
        self.flags.paths()
    }

    fn scope(&self) -> Scope {
        agent::scope(self.args.system)
    }

    fn event(&self) -> Option<String> {
        self.args.event.clone()
    }
}

fn respond(response: Response) -> ! {
    match &response.reply {
        Reply::Refuse(text) => refuse(text),
        Reply::Json(members) if members.is_empty() => {}
        Reply::Json(members) => {
            let mut out = io::stdout();
            if let Err(error) = json::write_line(&mut out, members).and_then(|()| out.flush()) {
                refuse(&format!("Hookcell could not reply: {error}"))
            }
        }
    }
    response.delivered();
    process::exit(0)
}

fn refuse(text: &str) -> ! {
    writeln!(io::stderr(), "{text}").ok();
    process::exit(2)
}
