//! `hookcell install` and `hookcell uninstall`: Hookcell's entries in an agent's settings.

mod route;
mod servers;
pub mod system;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use hookcell::{Config, Mode, printable};
use hookcell_adapters::agents::route::GatewayUrl;
use hookcell_adapters::agents::servers::ProxyCommand;
use hookcell_adapters::agents::timeouts::DEFAULT_TIMEOUT_SECONDS;
use hookcell_adapters::agents::{
    CodingAgent, HookCommand, Installed, Keep, PolicyPaths, SettingsEdit, SettingsFile,
};
use similar::TextDiff;

use self::route::RouteChange;
use self::servers::ServerFile;
use crate::policy::{FoundBy, Location, Policy};
use crate::{agent, init, policy, terminal};

/// Leaves the hook time to load its policy, and to deny before the agent gives up.
const MIN_TIMEOUT_SECONDS: u32 = 10;

const EXAMPLES: &str = "\
It edits the agent's own settings, such as ~/.claude/settings.json or ~/.codex/hooks.json,
and keeps everything else there. The policy is --config, else the one that is installed,
else ~/.config/hookcell/hookcell.toml, else the built-in one. A second run also keeps the timeout,
the gateway, and whatever you chained to the hook.

Examples:
  hookcell install claude-code
  hookcell install claude-code --mcp              Also guard its MCP servers
  hookcell install claude-code --gateway http://127.0.0.1:8485
  hookcell install codex --config team.toml --dry-run
  hookcell install codex --timeout-seconds 600    Leave time for a person to approve
  sudo hookcell install gemini-cli --system       For every user of this machine";

/// Guard a coding agent, by adding the hook to its settings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_parser = agent::parser())]
    agent: &'static dyn CodingAgent,
    /// Show the change to the settings, and do not make it
    #[arg(long)]
    dry_run: bool,
    /// How long the agent waits for the hook, approvals included [default: as installed, else 60]
    #[arg(long, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u32).range(i64::from(MIN_TIMEOUT_SECONDS)..=86_400))]
    timeout_seconds: Option<u32>,
    /// Also put `hookcell mcp` in front of each MCP server in your own settings
    #[arg(long)]
    mcp: bool,
    /// Also send its model calls through the `hookcell gateway` at this URL
    #[arg(long, value_name = "URL")]
    gateway: Option<GatewayUrl>,
    /// Keep nothing of the installed hook: not its policy, its timeout or what is chained to it
    #[arg(long)]
    reset: bool,
    /// Write the machine-wide settings, which hold for every user and project. This needs root
    #[arg(long, conflicts_with_all = ["mcp", "gateway"])]
    system: bool,
}

/// Take the hook out of a coding agent's settings, unwrap its MCP servers, and restore its base URL
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell uninstall codex --dry-run")]
pub struct UninstallArgs {
    #[arg(value_parser = agent::parser())]
    agent: &'static dyn CodingAgent,
    /// Show the change to the settings, and do not make it
    #[arg(long)]
    dry_run: bool,
    /// Only unwrap the MCP servers, and leave the hook
    #[arg(long)]
    mcp: bool,
    /// Only restore the base URL, and leave the hook
    #[arg(long)]
    gateway: bool,
    /// Take the hook out of the machine-wide settings. This needs root
    #[arg(long, conflicts_with_all = ["mcp", "gateway"])]
    system: bool,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    if args.system {
        return system::install(&args, flags);
    }
    let agent = args.agent;
    let file = SettingsFile::read(agent.settings_path()?)?;
    let earlier = Installed::find(agent, &file)?.filter(|_| !args.reset);
    let servers = ServerFile::read(agent, args.mcp)?;
    let policy = load(&args, flags, earlier.as_ref()).map_err(|error| {
        let names_policy = earlier.as_ref().is_some_and(|hook| !hook.policy.is_empty());
        let advice = match names_policy && !flags.given() {
            true => "\nRepair it, name another with --config, or drop it with --reset.",
            false => "",
        };
        anyhow!("nothing was installed, since the policy does not load: {error:#}{advice}")
    })?;

    // A proxy must be given a file, or it would never follow one that the user writes later.
    let mut paths = policy.location.paths.clone();
    let needs_file = paths.is_empty() && servers.as_ref().is_some_and(ServerFile::needs_policy);
    let new_file = policy::user_file().filter(|_| needs_file);
    paths.config = paths.config.or(new_file.clone());

    let keeps_policy = !flags.given() && !args.reset;
    let command = hook_command(&args, &paths, earlier.as_ref(), keeps_policy)?;
    let edit = agent.add_hook(&file, &command)?;
    let wrapping = match &servers {
        Some(servers) => {
            let proxy = ProxyCommand::new(agent.name(), &paths, keeps_policy)?;
            Some((servers, servers.wrap(&proxy)?))
        }
        None => None,
    };
    let mut edits = vec![(&file, &edit)];
    edits.extend(wrapping.iter().map(|(servers, edit)| (&servers.file, edit)));
    let route = (args.gateway.as_ref())
        .map(|gateway| RouteChange::add(agent, gateway, &edits))
        .transpose()?;
    if args.dry_run {
        if let Some(path) = &new_file {
            terminal::note(&format!(
                "It would write the built-in policy to {}.",
                path.display()
            ));
        }
        edits.extend(route.iter().map(RouteChange::as_edit));
        return show(edits);
    }

    let origin = new_file.map_or(Ok(policy.origin), write_default_policy)?;
    let did = if file.apply(&edit)? {
        "Installed"
    } else {
        "Already installed"
    };
    writeln!(
        io::stdout(),
        "{did} in {}, with {origin}",
        terminal::path(file.path())
    )?;
    if let Some((servers, edit)) = &wrapping {
        servers.apply_wrap(edit)?;
    }
    if let Some(route) = &route {
        route.apply_add(agent)?;
    }

    if policy.config.mode != Mode::Enforce {
        terminal::warn("the policy's mode is evaluate_only, so it blocks nothing");
    }
    edit.advice.into_iter().for_each(terminal::warn);
    if !flags.given() {
        name_other_policies(&paths);
    }
    if !args.mcp {
        servers::suggest(agent);
    }
    terminal::note(&format!(
        "Restart {}. `hookcell doctor` checks the set-up.",
        agent.title()
    ));
    Ok(ExitCode::SUCCESS)
}

/// The command that runs the hook under the policy `paths`, in place of the `earlier` one.
fn hook_command(
    args: &Args,
    paths: &PolicyPaths,
    earlier: Option<&Installed>,
    keeps_policy: bool,
) -> Result<HookCommand> {
    let kept_timeout = earlier.map(|hook| hook.timeout_seconds.max(MIN_TIMEOUT_SECONDS));
    let timeout = args
        .timeout_seconds
        .or(kept_timeout)
        .unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let (config, plugins) = (paths.config.as_deref(), paths.plugins.as_deref());
    let mut command = HookCommand::new(args.agent.name(), config, plugins, timeout)?;
    command.keep = (!args.reset).then_some(Keep {
        policy: keeps_policy,
        timeout: args.timeout_seconds.is_none(),
    });
    Ok(command)
}

/// A policy that does not load would block the agent. Loading also fills the compile cache.
fn load(args: &Args, flags: &policy::Flags, earlier: Option<&Installed>) -> Result<Policy> {
    let (given, earlier) = (flags.paths(), earlier.map(|hook| hook.policy.clone()));
    let earlier = earlier.unwrap_or_default();
    let paths = PolicyPaths {
        config: given.config.or(earlier.config),
        plugins: given.plugins.or(earlier.plugins),
    };
    let mut location = Location::of_entry(args.agent, &paths)?;
    if flags.given() {
        location.found_by = FoundBy::Flags;
    }
    let policy = Policy::read(location)?;
    let builder = if args.dry_run {
        flags.builder(policy.config.clone().rehearsal())
    } else {
        flags.builder(policy.config.clone()).across_processes()
    };
    hookcell::executor::single_threaded()?.block_on(policy::load(builder.one_shot()))?;
    Ok(policy)
}

/// Gives the file's name, for a person to read.
fn write_default_policy(path: PathBuf) -> Result<String> {
    let name = terminal::path(&path);
    std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| init::write_whole(&path, Config::DEFAULT_POLICY))
        .with_context(|| format!("cannot write {name}"))?;
    writeln!(
        io::stdout(),
        "Wrote the built-in policy to {name}, for the proxies to name"
    )?;
    Ok(name)
}

/// Tells of the policies that the user may have expected in place of `installed`.
fn name_other_policies(installed: &PolicyPaths) {
    let here = Location::in_directory(Path::new(policy::FILE_NAME));
    if here.is_some_and(|here| !here.paths.is_same(installed)) {
        terminal::note("To use the hookcell.toml in this directory, name it with --config.");
    }
    for (agent, other) in policy::installed() {
        if let Some(other) = other.ok().filter(|other| !other.paths.is_same(installed)) {
            terminal::note(&format!("{} runs under {}.", agent.title(), other.name()));
        }
    }
}

pub fn undo(args: UninstallArgs) -> Result<ExitCode> {
    if args.system {
        return system::uninstall(&args);
    }
    let agent = args.agent;
    let everything = !args.mcp && !args.gateway;
    let file = SettingsFile::read(agent.settings_path()?)?;
    let removal = match everything {
        true => agent.remove_hook(&file)?,
        false => None,
    };
    // A fault in another file must not keep the user from taking the hook out, so these two
    // results are looked at last.
    let unwrapping = match everything || args.mcp {
        true => servers::unwrapping(agent),
        false => Ok(None),
    };
    let mut edits = Vec::from_iter(removal.iter().map(|edit| (&file, edit)));
    edits.extend(unwrapping.iter().flatten().map(|(file, edit)| (file, edit)));
    let unrouting = match everything || args.gateway {
        true => RouteChange::remove(agent, &edits),
        false => Ok(None),
    };
    if args.dry_run {
        let unrouting = unrouting?;
        if let Err(error) = unwrapping {
            return Err(error);
        }
        edits.extend(unrouting.iter().map(RouteChange::as_edit));
        return show(edits);
    }
    if everything {
        apply_removal(agent, &file, removal)?;
        system::name_what_stays(agent);
    }
    let unwrapped = unwrapping.and_then(|edit| servers::apply_unwrap(edit, args.mcp));
    match unrouting? {
        Some(route) => route.apply_remove()?,
        None if args.gateway => writeln!(io::stdout(), "Not routed through a gateway")?,
        None => {}
    }
    unwrapped.map(|()| ExitCode::SUCCESS)
}

/// Makes the edit that takes the hook out of `file`, or says that it is not there.
fn apply_removal(
    agent: &dyn CodingAgent,
    file: &SettingsFile,
    removal: Option<SettingsEdit>,
) -> Result<()> {
    let path = terminal::path(file.path());
    let Some(edit) = removal else {
        return Ok(writeln!(io::stdout(), "Not installed in {path}")?);
    };
    let earlier = Installed::find(agent, file)?;
    if agent.has_own_file() && edit.text.is_empty() {
        file.delete()?;
    } else {
        file.apply(&edit)?;
    }
    writeln!(io::stdout(), "Removed from {path}")?;
    earlier.iter().for_each(name_what_goes);
    edit.advice.into_iter().for_each(terminal::note);
    Ok(())
}

/// Names what a later `install` would not bring back by itself.
fn name_what_goes(hook: &Installed) {
    if let Some(line) = &hook.chained {
        terminal::note(&format!(
            "What you chained to it went too. The line was: {line}"
        ));
    } else if let Some(config) = &hook.policy.config
        && Some(config) != policy::user_file().as_ref()
    {
        let config = config.display();
        terminal::note(&format!(
            "Its policy was {config}. Give a later install that as --config."
        ));
    }
}

fn show(edits: Vec<(&SettingsFile, &SettingsEdit)>) -> Result<ExitCode> {
    let (mut out, mut changes) = (io::stdout().lock(), false);
    for (file, edit) in edits {
        let path = terminal::path(file.path());
        let [old, new] = [file.text(), &edit.text].map(servers::without_secrets);
        let diff = TextDiff::from_lines(old.as_str(), new.as_str());
        // The lines around a server's command often hold its tokens.
        let diff = diff
            .unified_diff()
            .context_radius(0)
            .header(&path, &path)
            .to_string();
        for line in diff.lines() {
            writeln!(out, "{}", printable(&line.replace('\t', "    ")))?;
        }
        changes |= !diff.is_empty();
    }
    terminal::note(if changes {
        "This was a dry run: the file is as it was."
    } else {
        "Nothing would change."
    });
    Ok(ExitCode::SUCCESS)
}
