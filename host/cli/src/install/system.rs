//! `install --system` and `uninstall --system`: the hook in an agent's machine-wide settings.
//!
//! The entry runs as each user in turn, so nothing of the administrator's own account goes into it.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use hookcell::Mode;
use hookcell_adapters::agents::ownership::{why_out_of_reach, why_replaceable};
use hookcell_adapters::agents::{
    CodingAgent, Installed, PolicyPaths, Scope, SettingsEdit, SettingsFile, settings_of,
};

use super::{Args, UninstallArgs, apply_removal, hook_command, show};
use crate::policy::machine::FILE as MACHINE_POLICY;
use crate::policy::{self, Location, Policy};
use crate::terminal;

pub fn install(args: &Args, flags: &policy::Flags) -> Result<ExitCode> {
    let agent = args.agent;
    let file = read(agent)?;
    let earlier = Installed::find(agent, &file)?.filter(|_| !args.reset);
    let keeps_policy = !flags.given() && !args.reset;
    let paths = match &earlier {
        Some(hook) if keeps_policy => hook.policy.resolved()?,
        _ => named_policy(flags)?,
    };
    let policy = load(flags, &paths).map_err(|error| {
        anyhow!("nothing was installed, since the policy does not load: {error:#}")
    })?;
    let command = hook_command(args, &paths, earlier.as_ref(), keeps_policy)?.for_system();
    let edit = agent.add_hook(&file, &command)?;
    let companion = agent.system_companion(&file, true)?;
    if args.dry_run {
        let others = companion.iter().map(|(file, edit)| (file, edit));
        return show([(&file, &edit)].into_iter().chain(others).collect());
    }

    let did = match file.apply(&edit)? {
        true => "Installed",
        false => "Already installed",
    };
    let path = terminal::path(file.path());
    writeln!(io::stdout(), "{did} in {path}, for every user")?;
    apply_companion(companion)?;
    if let Some(hook) = Installed::find(agent, &file.after(&edit))? {
        let warnings = check_access(&hook, file.path());
        warnings.iter().for_each(|text| terminal::warn(text));
    }
    if paths.is_empty() && !Path::new(MACHINE_POLICY).exists() {
        terminal::warn(&format!(
            "there is no {MACHINE_POLICY}, so each user's own policy applies, or the built-in one"
        ));
    } else if policy.config.mode != Mode::Enforce {
        terminal::warn("the policy's mode is evaluate_only, so it blocks nothing");
    }
    edit.advice.into_iter().for_each(terminal::warn);
    terminal::note(&format!(
        "It applies once {} is restarted. `hookcell doctor`, run as a user, checks the set-up.",
        agent.title()
    ));
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(args: &UninstallArgs) -> Result<ExitCode> {
    let file = read(args.agent)?;
    let removal = args.agent.remove_hook(&file)?;
    // A fault in the other file must not keep the administrator from taking the hook out.
    let companion = args.agent.system_companion(&file, false);
    if args.dry_run {
        let companion = companion?;
        let mut edits = Vec::from_iter(removal.iter().map(|edit| (&file, edit)));
        edits.extend(companion.iter().map(|(file, edit)| (file, edit)));
        return show(edits);
    }
    apply_removal(args.agent, &file, removal)?;
    apply_companion(companion?)?;
    Ok(ExitCode::SUCCESS)
}

fn apply_companion(companion: Option<(SettingsFile, SettingsEdit)>) -> Result<()> {
    let Some((file, edit)) = companion.filter(|(file, edit)| edit.text != file.text()) else {
        return Ok(());
    };
    if edit.text.is_empty() {
        file.delete()?;
    } else {
        file.apply(&edit)?;
    }
    Ok(writeln!(
        io::stdout(),
        "Also changed {}",
        terminal::path(file.path())
    )?)
}

/// Tells a user who has removed their own hook that the machine's still runs.
pub fn name_what_stays(agent: &dyn CodingAgent) {
    if Installed::of(agent, Scope::System).is_some() {
        terminal::note(&format!(
            "The machine-wide hook stays. An administrator removes it with `hookcell uninstall {} --system`.",
            agent.name()
        ));
    }
}

/// A warning for each file that the machine's `hook` relies on, and that a user could replace or
/// could not use.
pub fn check_access(hook: &Installed, settings: &Path) -> Vec<String> {
    let program = Path::new(&hook.program);
    let named = [&hook.policy.config, &hook.policy.plugins].map(Option::as_deref);
    let paths = [program, settings, Path::new(MACHINE_POLICY)].into_iter();
    let paths = paths.chain(named.into_iter().flatten());
    let mut warnings = Vec::new();
    for path in paths.filter(|path| path.exists()) {
        let (name, to_run) = (path.display(), path == program);
        let repair = match to_run {
            true => "Put Hookcell in /usr/local/bin as root, and run `install --system` from there",
            false => "Give it and its directories to root, with the modes 644 and 755",
        };
        if let Some(why) = why_replaceable(path) {
            warnings.push(format!(
                "A user could replace {name}, since {why}. {repair}"
            ));
        }
        if let Some(why) = why_out_of_reach(path, to_run) {
            warnings.push(format!(
                "Not every user can use {name}, since {why}. {repair}"
            ));
        }
    }
    warnings
}

fn read(agent: &dyn CodingAgent) -> Result<SettingsFile> {
    settings_of(agent, Scope::System)?.with_context(|| {
        format!(
            "Hookcell knows of no machine-wide settings of {}",
            agent.title()
        )
    })
}

/// What the flags name. The machine's own policy applies without being named.
fn named_policy(flags: &policy::Flags) -> Result<PolicyPaths> {
    let machine = PolicyPaths {
        config: Some(MACHINE_POLICY.into()),
        plugins: None,
    };
    let paths = flags.paths();
    if !paths.is_same(&machine) {
        return Ok(paths);
    }
    std::fs::metadata(MACHINE_POLICY).with_context(|| format!("cannot read {MACHINE_POLICY}"))?;
    Ok(PolicyPaths::default())
}

/// A policy that does not load would block every user. This is a rehearsal, so that it leaves no
/// state or log that only root could write to.
fn load(flags: &policy::Flags, paths: &PolicyPaths) -> Result<Policy> {
    let policy = Policy::read(Location::named(paths.clone()).unwrap_or_else(Location::built_in))?;
    let mut builder = flags.builder(policy.config.clone().rehearsal());
    // `sudo` can keep a user's home, where root's files would spoil that user's cache.
    let owner = |path: &Path| Some(path.ancestors().find_map(|it| it.metadata().ok())?.uid());
    if hookcell::directories::cache().is_none_or(|cache| owner(&cache) != Some(0)) {
        builder = builder.cache_dir(None);
    }
    hookcell::executor::single_threaded()?.block_on(policy::load(builder.one_shot()))?;
    Ok(policy)
}
