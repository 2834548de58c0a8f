//! `hookcell doctor`: whether an agent is really guarded.

mod finding;
mod gateway;
mod policy;
mod resolver;
mod servers;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use hookcell_adapters::agents::doctor::{Diagnosis, diagnose};
use hookcell_adapters::agents::{self, CodingAgent, Installed, SettingsFile};

use self::finding::Finding;
use crate::policy::{Flags, Location, Policy};
use crate::{agent, terminal};

const EXAMPLES: &str = "\
It sends made-up events through the installed command, so they reach your audit log and your
resolver. No tool is run. The exit code is 1 if it finds a problem, and 0 if it only warns.

Examples:
  hookcell doctor
  hookcell doctor codex --forbidden 'terraform destroy'";

/// Check that the installed hook guards a coding agent, and list what it cannot cover
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// [default: each agent that has the hook]
    #[arg(value_parser = agent::parser())]
    agent: Option<&'static dyn CodingAgent>,
    /// A shell command that the policy must not let through. It is judged, and never run
    #[arg(long, value_name = "COMMAND", default_value = "rm -rf /")]
    forbidden: String,
}

pub fn run(args: Args, flags: &Flags) -> Result<ExitCode> {
    ensure!(
        !flags.given(),
        "doctor checks the policy that is installed: give --config and --plugins to `hookcell install`"
    );
    let agents = match &args.agent {
        Some(agent) => std::slice::from_ref(agent),
        None => agents::ALL,
    };
    let mut out = io::stdout().lock();
    let (mut guarded, mut problems) = (false, false);
    for &agent in agents {
        let (title, name) = (agent.title(), agent.name());
        let mut route = Vec::new();
        let checks = match diagnose(agent, &args.forbidden)? {
            Diagnosis::NotInstalled(file) => {
                let file = terminal::path(&file);
                writeln!(
                    out,
                    "{title}: no hook in {file}. `hookcell install {name}` adds it.\n"
                )?;
                continue;
            }
            Diagnosis::Installed(file, checks) => {
                writeln!(out, "{title}: {}", terminal::path(&file))?;
                let mut found = around_the_hook(agent, &SettingsFile::read(file)?)?;
                found.extend(checks.into_iter().map(Finding::from));
                route = gateway::check(agent);
                found
            }
            Diagnosis::Unreadable(error) => {
                writeln!(out, "{title}:")?;
                vec![Finding::Problem(error.to_string())]
            }
        };
        guarded = true;
        let is_problem = |finding: &Finding| matches!(finding, Finding::Problem(_));
        let is_routed = !route.is_empty() && !route.iter().any(is_problem);
        for check in checks.into_iter().chain(route) {
            problems |= is_problem(&check);
            writeln!(out, "  {check}")?;
        }
        writeln!(out, "\n  What its hooks cannot cover:")?;
        for gap in agent.gaps() {
            writeln!(out, "  - {gap}")?;
        }
        if !is_routed {
            gateway::suggest(agent, &mut out)?;
        }
        writeln!(out)?;
    }
    Ok(ExitCode::from(u8::from(problems || !guarded)))
}

/// Checks the policy that the hook in `file` names, and all that it relies on.
fn around_the_hook(agent: &'static dyn CodingAgent, file: &SettingsFile) -> Result<Vec<Finding>> {
    let entries = Installed::all(agent, file)?;
    let Some(first) = entries.first() else {
        return Ok(Vec::new());
    };
    let location = match Location::of_entry(agent, &first.policy) {
        Ok(location) => location,
        Err(error) => return Ok(vec![Finding::Warning(format!("{error:#}"))]),
    };
    let mut found = match Policy::read(location.clone()) {
        Ok(read) => {
            let mut found = policy::check(&read);
            found.extend(resolver::check(agent, &read.config));
            found
        }
        Err(error) => vec![policy::unreadable(&location, &error)],
    };
    let mut others = entries
        .iter()
        .flat_map(|entry| Location::of_entry(agent, &entry.policy));
    if let Some(other) = others.find(|other| !other.paths.is_same(&location.paths)) {
        found.push(Finding::Problem(format!(
            "Some events run under {} instead. `hookcell install {} --config FILE` gives all one policy",
            other.name(),
            agent.name()
        )));
    }
    found.extend(servers::check(agent, &location));
    Ok(found)
}
