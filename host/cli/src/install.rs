//! `hookcell install` and `hookcell uninstall`: the hook's entries in an agent's settings.

#[path = "../../adapters/src/agents/command.rs"]
pub mod entry;
#[path = "../../adapters/src/agents/claude_style/settings.rs"]
pub mod settings;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell::{Mode, printable};
use similar::TextDiff;

use self::settings::Settings;
use crate::hook::{AGENT_TIMEOUT_SECONDS, CodingAgent};
use crate::{policy, terminal};

const EXAMPLES: &str = "\
It edits ~/.claude/settings.json or ~/.codex/hooks.json, or that file in $CLAUDE_CONFIG_DIR or
$CODEX_HOME, and keeps everything else there. The policy is --config, else
~/.config/hookcell/hookcell.toml, else the built-in one.

Examples:
  hookcell install claude-code
  hookcell install codex --config team.toml --dry-run
  hookcell install codex --timeout-seconds 600    Leave time for a person to approve";

/// Guard a coding agent, by adding the hook to its settings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    agent: CodingAgent,
    /// Show the change to the settings, and do not make it
    #[arg(long)]
    dry_run: bool,
    /// How long the agent waits for the hook, approvals included
    #[arg(long, value_name = "SECONDS", default_value_t = AGENT_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u32).range(10..=86_400))]
    timeout_seconds: u32,
}

/// Take the hook out of a coding agent's settings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell uninstall codex --dry-run")]
pub struct UninstallArgs {
    agent: CodingAgent,
    /// Show the change to the settings, and do not make it
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let (agent, policy) = (args.agent, flags.user_policy()?);
    let (config, plugins) = (policy.config.file(), flags.plugins.as_deref());
    let command = entry::command(agent, config, plugins, args.timeout_seconds)?;

    // A policy that does not load would block the agent. Loading also fills the compile cache.
    let enforced = policy.config.mode == Mode::Enforce;
    let config = if args.dry_run {
        policy.config.rehearsal()
    } else {
        policy::across_processes(policy.config)?
    };
    hookcell::executor::single_threaded()?
        .block_on(flags.load_one_shot(config))
        .context("nothing was installed, since the policy does not load")?;

    let settings = Settings::read(agent)?;
    settings.keep_only(&entry::all(agent, &command, args.timeout_seconds))?;
    if args.dry_run {
        return show(&settings);
    }
    let changed = settings.save()?;
    let did = if changed {
        "Installed"
    } else {
        "Already installed"
    };
    let (file, origin) = (terminal::path(settings.path()), policy.origin);
    writeln!(io::stdout(), "{did} in {file}, with {origin}")?;

    if !enforced {
        terminal::warn("the policy's mode is evaluate_only, so it blocks nothing");
    }
    if settings.disables_hooks() {
        terminal::warn("disableAllHooks is set in that file, so the hook will not run");
    }
    if !flags.given() && Path::new(policy::FILE_NAME).exists() {
        terminal::note("To use the hookcell.toml in this directory, name it with --config.");
    }
    if agent == CodingAgent::Codex {
        terminal::warn(
            "Codex silently skips a hook until you trust it, and again after each change to it. \
             Start Codex, enter /hooks, and trust each of Hookcell's entries.",
        );
    }
    terminal::note(&format!(
        "Restart {}. `hookcell doctor` checks the set-up.",
        agent.title()
    ));
    Ok(ExitCode::SUCCESS)
}

pub fn undo(args: UninstallArgs) -> Result<ExitCode> {
    let settings = Settings::read(args.agent)?;
    let installed = !settings.hooks().is_empty();
    if installed {
        settings.keep_only(&[])?;
        if args.dry_run {
            return show(&settings);
        }
        settings.save()?;
    }
    let did = if installed {
        "Removed from"
    } else {
        "Not installed in"
    };
    writeln!(io::stdout(), "{did} {}", terminal::path(settings.path()))?;
    if installed && args.agent == CodingAgent::Codex && settings.has_events() {
        terminal::note(
            "Codex knows a hook by its place in the file: see in /hooks that your others are still trusted.",
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn show(settings: &Settings) -> Result<ExitCode> {
    let (file, edited) = (terminal::path(settings.path()), settings.edited());
    let diff = TextDiff::from_lines(settings.original(), edited.as_str());
    let diff = diff.unified_diff().header(&file, &file).to_string();
    let mut out = io::stdout().lock();
    for line in diff.lines() {
        writeln!(out, "{}", printable(&line.replace('\t', "    ")))?;
    }
    terminal::note(if diff.is_empty() {
        "Nothing would change."
    } else {
        "This was a dry run: the file is as it was."
    });
    Ok(ExitCode::SUCCESS)
}
