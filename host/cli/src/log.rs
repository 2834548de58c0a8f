//! `hookcell log`: what was blocked, asked and masked lately, in plain words.

mod masker;
mod report;
mod scope;
pub mod words;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell_adapters::history::{self, Incident};
use jiff::Timestamp;

pub use self::masker::Masker;
use self::report::Item;
use self::scope::Scope;
use crate::policy;
use crate::terminal::{self, count};

const EXAMPLES: &str = "\
The log holds no command. Each is read from the agent's own transcript, while that exists, and is
shown with its secrets masked. Give the id at the start of an entry to `hookcell explain`.

Examples:
  hookcell log
  hookcell log --all --since 2h
  hookcell log --json | jq .command";

/// Show what was blocked, asked and masked lately in this project
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// In every project
    #[arg(long, short, visible_alias = "all-projects")]
    all: bool,
    /// From this time on: 2026-03-01T09:00:00Z, a date (UTC), or how long ago, such as 90m or 2d
    #[arg(long, value_name = "TIME", value_parser = hookcell_adapters::time::parse)]
    since: Option<Timestamp>,
    /// Before this time, in the same forms
    #[arg(long, value_name = "TIME", value_parser = hookcell_adapters::time::parse)]
    until: Option<Timestamp>,
    /// Only the latest N [default: 20, or with --since or --json all]
    #[arg(long, short = 'n', value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Print one line of JSON for each
    #[arg(long)]
    json: bool,
}

/// About a screen of entries.
const USUAL_LIMIT: u32 = 20;

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let policy::Policy { config, origin, .. } = flags.policy_in_force()?;
    let is_wanted = |time| {
        args.since.is_none_or(|since| time >= since) && args.until.is_none_or(|until| time < until)
    };
    let recent = history::recent(&config, is_wanted).map_err(anyhow::Error::msg);
    let recent = recent.with_context(|| origin.clone())?;
    let scope = match args.all {
        true => Scope::everywhere(),
        false => Scope::here(&recent.projects).context("cannot find the working directory")?,
    };
    let (mut incidents, elsewhere): (Vec<Incident>, Vec<Incident>) =
        (recent.incidents.into_iter()).partition(|incident| scope.holds(&incident.entry));
    let usual = (args.since.is_none() && !args.json).then_some(USUAL_LIMIT);
    let limit = args
        .limit
        .or(usual)
        .map_or(usize::MAX, |limit| limit as usize);
    let earlier = incidents
        .drain(..incidents.len().saturating_sub(limit))
        .len();

    let steps = history::recover(&incidents, &config.identity);
    let masker = Masker::new(&config);
    let mut out = BufWriter::new(io::stdout().lock());
    for (incident, step) in incidents.iter().zip(&steps) {
        let item = Item::new(incident, step.as_ref(), &masker);
        match args.json {
            true => hookcell_adapters::json::write_line(&mut out, &item)?,
            false => item.write(&mut out, args.all)?,
        }
    }
    out.flush()?;
    if args.json {
        return Ok(ExitCode::SUCCESS);
    }

    match incidents.last() {
        Some(last) => terminal::note(&format!("To learn why: hookcell explain {}", last.entry.id)),
        None if history::logs_of(&config).iter().any(|log| log.exists()) => {
            let when = if args.since.or(args.until).is_some() {
                " at that time"
            } else {
                ""
            };
            terminal::note(&format!(
                "Nothing was blocked, asked or masked {scope}{when}."
            ));
        }
        None => terminal::note("There is no log yet. `hookcell doctor` checks that the hook runs."),
    }
    if earlier > 0 {
        let steps = count(earlier as u64, "earlier step");
        terminal::note(&format!("Not shown: {steps}. Pass --limit or --since."));
    }
    if !elsewhere.is_empty() {
        let steps = count(elsewhere.len() as u64, "step");
        terminal::note(&format!(
            "Not shown: {steps} outside this project. Pass --all."
        ));
    }
    Ok(ExitCode::SUCCESS)
}
