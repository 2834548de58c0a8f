//! `hookcell doctor`: whether an agent is really guarded.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use console::style;
use hookcell::printable;
use hookcell_adapters::agents::doctor::{Diagnosis, diagnose};
use hookcell_adapters::agents::{self, Check, CodingAgent};

use crate::{agent, policy, terminal};

const EXAMPLES: &str = "\
It sends made-up events through the installed command, so they reach your audit log and your
resolver. No tool is run. The exit code is 0 if all is well, and 1 if not.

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

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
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
                checks
            }
            Diagnosis::Unreadable(error) => {
                writeln!(out, "{title}:")?;
                vec![Check::Problem(error.to_string())]
            }
        };
        guarded = true;
        for check in checks {
            problems |= matches!(check, Check::Problem(_));
            let (label, text) = match check {
                Check::Passed(text) => (style("ok     ").green(), text),
                Check::Problem(text) => (style("problem").red().bold(), text),
            };
            writeln!(out, "  {label}  {}", printable(&text.replace('\n', " ")))?;
        }
        writeln!(out, "\n  What its hooks cannot cover:")?;
        for gap in agent.gaps() {
            writeln!(out, "  - {gap}")?;
        }
        writeln!(out)?;
    }
    Ok(ExitCode::from(u8::from(problems || !guarded)))
}
