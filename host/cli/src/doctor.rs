//! `hookcell doctor`: whether an agent is really guarded.

mod finding;
mod gateway;
mod policy;
mod resolver;
mod servers;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use hookcell_adapters::agents::doctor::{Diagnosis, diagnose_in};
use hookcell_adapters::agents::{self, CodingAgent, Installed, Scope, settings_of};

use self::finding::Finding;
use crate::install::system::check_access;
use crate::policy::{Flags, Location, Policy};
use crate::{agent, terminal};

const EXAMPLES: &str = "\
It sends made-up events through the installed command, so they reach your audit log and your
resolver. No tool is run. The exit code is 1 if it finds a problem, and 0 if it only warns.

Examples:
  hookcell doctor
  hookcell doctor codex --forbidden 'terraform destroy'";

const JUDGED_ONCE: &str =
    "The machine's hook judges under this entry's policy, and this one then stays silent";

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
        if let Some(has_problems) = report(agent, &args.forbidden, &mut out)? {
            guarded = true;
            problems |= has_problems;
        }
    }
    Ok(ExitCode::from(u8::from(problems || !guarded)))
}

/// Reports on the machine's hook and the user's, and says whether there is a problem. `None` if the
/// agent has neither.
fn report(
    agent: &'static dyn CodingAgent,
    forbidden: &str,
    out: &mut impl Write,
) -> Result<Option<bool>> {
    let (title, name) = (agent.title(), agent.name());
    let is_problem = |finding: &Finding| matches!(finding, Finding::Problem(_));
    let (mut problems, mut machine_guards) = (None, false);
    for scope in [Scope::System, Scope::User] {
        let found = match diagnose_in(scope, agent, forbidden)? {
            Some(Diagnosis::NotInstalled(file)) if scope == Scope::User && problems.is_none() => {
                let file = terminal::path(&file);
                writeln!(
                    out,
                    "{title}: no hook in {file}. `hookcell install {name}` adds it.\n"
                )?;
                continue;
            }
            None | Some(Diagnosis::NotInstalled(_)) => continue,
            Some(Diagnosis::Installed(path, checks)) => {
                let whose = match scope {
                    Scope::System => ", for every user",
                    Scope::User => "",
                };
                writeln!(out, "{title}: {}{whose}", terminal::path(&path))?;
                let mut found = match (scope, machine_guards) {
                    (Scope::User, true) => vec![Finding::Passed(JUDGED_ONCE.into())],
                    _ => around_the_hook(agent, scope)?,
                };
                found.extend(checks.into_iter().map(Finding::from));
                found
            }
            Some(Diagnosis::Unreadable(error)) => {
                writeln!(out, "{title}:")?;
                vec![Finding::Problem(error.to_string())]
            }
        };
        for finding in found {
            // What is wrong with the user's entry opens nothing while the machine's hook runs.
            let finding = match finding {
                Finding::Problem(text) if machine_guards => Finding::Warning(text),
                finding => finding,
            };
            *problems.get_or_insert(false) |= is_problem(&finding);
            writeln!(out, "  {finding}")?;
        }
        machine_guards = problems == Some(false)
            && Installed::of(agent, scope).is_some_and(|hook| hook.policy.is_empty());
    }
    let Some(problems) = problems else {
        return Ok(None);
    };
    let route = gateway::check(agent);
    for finding in &route {
        writeln!(out, "  {finding}")?;
    }
    writeln!(out, "\n  What its hooks cannot cover:")?;
    for gap in agent.gaps() {
        writeln!(out, "  - {gap}")?;
    }
    let route_fails = route.iter().any(is_problem);
    if route.is_empty() || route_fails {
        gateway::suggest(agent, out)?;
    }
    writeln!(out)?;
    Ok(Some(problems || route_fails))
}

/// Checks the policy that the hook of `scope` runs under, and all that it relies on.
fn around_the_hook(agent: &'static dyn CodingAgent, scope: Scope) -> Result<Vec<Finding>> {
    let Some(file) = settings_of(agent, scope)? else {
        return Ok(Vec::new());
    };
    let mut entries = Installed::all(agent, &file)?;
    let machine_hook = entries.first().filter(|_| scope == Scope::System);
    let access = machine_hook.map(|hook| check_access(hook, file.path()));
    if let Some(own) = Installed::of(agent, Scope::User).filter(|_| scope == Scope::System) {
        let unnamed = entries.iter_mut().filter(|entry| entry.policy.is_empty());
        unnamed.for_each(|entry| entry.policy = own.policy.clone());
    }
    let Some(first) = entries.first() else {
        return Ok(Vec::new());
    };
    let location = match Location::of_entry(agent, &first.policy) {
        Ok(location) => location,
        Err(error) => return Ok(vec![Finding::Warning(format!("{error:#}"))]),
    };
    let mut found = match Policy::read(location.clone()).and_then(Policy::in_working_directory) {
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
            "Some events run under {} instead. `hookcell install {}{} --config FILE` gives all one policy",
            other.name(),
            agent.name(),
            scope.flag()
        )));
    }
    found.extend(servers::check(agent, &location));
    found.extend(access.into_iter().flatten().map(Finding::Warning));
    Ok(found)
}
