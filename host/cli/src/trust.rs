//! `hookcell trust`: lets a repository's own policy add to the user's.

mod review;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hookcell::Config;

use self::review::Review;
use crate::policy::trusted::{Standing, Trusted};
use crate::policy::{self, FILE_NAME, project};
use crate::rehearsal;
use crate::terminal::{self, Table};

const EXAMPLES: &str = "\
It shows what the policy would add, and asks you. Hooks and MCP proxies then use it in that
repository, below your own, until it or a file that it names changes. Trusting and revoking need a
terminal. The exit code is 1 if you say no, or if there is nothing to revoke.

Examples:
  hookcell trust
  hookcell trust ~/shop
  hookcell trust --list
  hookcell trust --revoke ~/shop";

/// Review a repository's hookcell.toml, and let it add guards to your policy
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The hookcell.toml, or its directory [default: the nearest at or above this directory]
    path: Option<PathBuf>,
    /// Show all that you have trusted, and whether it has changed since
    #[arg(long, conflicts_with_all = ["path", "revoke"])]
    list: bool,
    /// Withdraw the trust
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    if args.list {
        return list();
    }
    let file = match &args.path {
        Some(path) => named(path)?,
        None => nearest()?,
    };
    let is_done = match args.revoke {
        true => revoke(&file)?,
        false => grant(&file, flags)?,
    };
    Ok(ExitCode::from(u8::from(!is_done)))
}

/// The policy that `path` stands for, as the hook would spell it. It need not exist.
fn named(path: &Path) -> Result<PathBuf> {
    let path = PathBuf::from(rehearsal::absolute(path)?);
    let directory = match path.parent() {
        Some(parent) if path.ends_with(FILE_NAME) => parent,
        _ if path.is_file() => bail!("a repository's policy must be called {FILE_NAME}"),
        _ => &path,
    };
    let real = directory.canonicalize();
    Ok(real.as_deref().unwrap_or(directory).join(FILE_NAME))
}

fn nearest() -> Result<PathBuf> {
    let cwd = std::env::current_dir().context("cannot tell the working directory")?;
    let nearest = project::files(&[cwd]).pop();
    nearest.with_context(|| format!("there is no {FILE_NAME} in this directory or above it"))
}

fn grant(file: &Path, flags: &policy::Flags) -> Result<bool> {
    let (name, mut out) = (terminal::path(file), io::stdout());
    let higher = flags.policy_in_force()?;
    if project::is_layer_of(&higher.config, file) {
        writeln!(
            out,
            "{name} is part of your own policy, and needs no trust."
        )?;
        return Ok(true);
    }
    // The digests come first, so that what is stored is never newer than what was shown.
    let trusted = Trusted::as_it_is(file)?;
    let review = Review::of(unchanged(&trusted)?, &higher.config, flags)?;
    writeln!(out, "{name} would add, below {}:\n", higher.origin)?;
    review.write(&mut out, &trusted)?;
    review.check_limits(file)?;
    if project::is_trusted(file) {
        writeln!(out, "You trust it already.")?;
        return Ok(true);
    }
    require_person()?;
    write!(io::stderr(), "Trust it? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        terminal::note("Nothing was changed.");
        return Ok(false);
    }
    unchanged(&trusted)?;
    trusted.save()?;
    writeln!(out, "Trusted {name}. It counts from the agent's next step.")?;
    Ok(true)
}

fn unchanged(trusted: &Trusted) -> Result<Config> {
    match trusted.standing().map_err(policy::complete)? {
        Standing::Holds(config) => Ok(*config),
        Standing::Changed(path) => {
            bail!("{} changed just now: try again", terminal::path(&path))
        }
    }
}

fn revoke(file: &Path) -> Result<bool> {
    // It takes guards away, so it is no more an agent's to do than trusting is.
    require_person()?;
    let (name, was_trusted) = (terminal::path(file), Trusted::revoke(file)?);
    match was_trusted {
        true => writeln!(io::stdout(), "{name} is no longer trusted.")?,
        false => terminal::note(&format!("Nothing was changed: {name} is not trusted.")),
    }
    Ok(was_trusted)
}

fn require_person() -> Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "nothing was changed: only a person may do this. Run it yourself, in a terminal"
    );
    Ok(())
}

fn list() -> Result<ExitCode> {
    let all = Trusted::all()?;
    if all.is_empty() {
        terminal::note("You have trusted no repository's policy.");
        return Ok(ExitCode::SUCCESS);
    }
    let mut table = Table::new(["Policy", "State"]);
    for trusted in all {
        match trusted {
            Ok(trusted) => table.row([terminal::path(&trusted.policy), state(&trusted)]),
            Err(error) => terminal::warn(&format!("{error:#}")),
        }
    }
    write!(io::stdout(), "{table}")?;
    Ok(ExitCode::SUCCESS)
}

fn state(trusted: &Trusted) -> String {
    match trusted.standing() {
        Ok(Standing::Holds(_)) => "trusted".to_owned(),
        _ if !trusted.policy.exists() => "not used: it is gone".to_owned(),
        Ok(Standing::Changed(path)) => format!("not used: {} has changed", terminal::path(&path)),
        Err(_) => "trusted, and does not load".to_owned(),
    }
}
