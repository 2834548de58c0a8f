//! `hookcell install` and `hookcell uninstall`: the hook's entries in an agent's settings.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell::{Mode, printable};
use hookcell_adapters::agents::timeouts::DEFAULT_TIMEOUT_SECONDS;
use hookcell_adapters::agents::{CodingAgent, HookCommand, SettingsEdit, SettingsFile};
use similar::TextDiff;

use crate::{agent, policy, terminal};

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
    #[arg(value_parser = agent::parser())]
    agent: &'static dyn CodingAgent,
    /// Show the change to the settings, and do not make it
    #[arg(long)]
    dry_run: bool,
    /// How long the agent waits for the hook, approvals included
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u32).range(10..=86_400))]
    timeout_seconds: u32,
}

/// Take the hook out of a coding agent's settings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookcell uninstall codex --dry-run")]
pub struct UninstallArgs {
    #[arg(value_parser = agent::parser())]
    agent: &'static dyn CodingAgent,
    /// Show the change to the settings, and do not make it
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let (agent, policy) = (args.agent, flags.user_policy()?);
    let (config, plugins) = (policy.config.file(), flags.plugins.as_deref());
    let command = HookCommand::new(agent.name(), config, plugins, args.timeout_seconds)?;

    // A policy that does not load would block the agent. Loading also fills the compile cache.
    let enforced = policy.config.mode == Mode::Enforce;
    let builder = if args.dry_run {
        flags.builder(policy.config.rehearsal())
    } else {
        flags.builder(policy.config).across_processes()
    };
    hookcell::executor::single_threaded()?
        .block_on(policy::load(builder.one_shot()))
        .context("nothing was installed, since the policy does not load")?;

    let file = SettingsFile::read(agent.settings_path()?)?;
    let edit = agent.add_hook(&file, &command)?;
    if args.dry_run {
        return show(&file, &edit);
    }
    let did = if file.apply(&edit)? {
        "Installed"
    } else {
        "Already installed"
    };
    let (path, origin) = (terminal::path(file.path()), policy.origin);
    writeln!(io::stdout(), "{did} in {path}, with {origin}")?;

    if !enforced {
        terminal::warn("the policy's mode is evaluate_only, so it blocks nothing");
    }
    edit.advice.into_iter().for_each(terminal::warn);
    if !flags.given() && Path::new(policy::FILE_NAME).exists() {
        terminal::note("To use the hookcell.toml in this directory, name it with --config.");
    }
    terminal::note(&format!(
        "Restart {}. `hookcell doctor` checks the set-up.",
        agent.title()
    ));
    Ok(ExitCode::SUCCESS)
}

pub fn undo(args: UninstallArgs) -> Result<ExitCode> {
    let file = SettingsFile::read(args.agent.settings_path()?)?;
    let path = terminal::path(file.path());
    match args.agent.remove_hook(&file)? {
        None => writeln!(io::stdout(), "Not installed in {path}")?,
        Some(edit) if args.dry_run => return show(&file, &edit),
        Some(edit) => {
            file.apply(&edit)?;
            writeln!(io::stdout(), "Removed from {path}")?;
            edit.advice.into_iter().for_each(terminal::note);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn show(file: &SettingsFile, edit: &SettingsEdit) -> Result<ExitCode> {
    let path = terminal::path(file.path());
    let diff = TextDiff::from_lines(file.text(), edit.text.as_str());
    let diff = diff.unified_diff().header(&path, &path).to_string();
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
