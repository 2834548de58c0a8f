//! `hookcell doctor`: whether an agent is really guarded.

#[path = "../../adapters/src/agents/doctor/probe.rs"]
mod probe;
#[path = "../../adapters/src/agents/claude_style/checks.rs"]
mod setup;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use console::style;
use hookcell::printable;

use crate::hook::CodingAgent;
use crate::install::settings::Settings;
use crate::{policy, terminal};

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
    agent: Option<CodingAgent>,
    /// A shell command that the policy must not let through. It is judged, and never run
    #[arg(long, value_name = "COMMAND", default_value = "rm -rf /")]
    forbidden: String,
}

/// What was found to be right, or what is wrong and how to cure it.
type Finding = Result<String, String>;

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    ensure!(
        !flags.given(),
        "doctor checks the policy that is installed: give --config and --plugins to `hookcell install`"
    );
    let agents = match &args.agent {
        Some(agent) => std::slice::from_ref(agent),
        None => CodingAgent::value_variants(),
    };
    let mut out = io::stdout().lock();
    let (mut guarded, mut problems) = (false, false);
    for &agent in agents {
        let findings = match Settings::read(agent) {
            Ok(settings) if settings.hooks().is_empty() => {
                let (title, name, file) =
                    (agent.title(), agent.name(), terminal::path(settings.path()));
                writeln!(
                    out,
                    "{title}: no hook in {file}. `hookcell install {name}` adds it.\n"
                )?;
                continue;
            }
            Ok(settings) => {
                writeln!(
                    out,
                    "{}: {}",
                    agent.title(),
                    terminal::path(settings.path())
                )?;
                let mut findings = setup::check(agent, &settings);
                findings.extend(probe::check(agent, &settings.hooks(), &args.forbidden)?);
                findings
            }
            Err(error) => {
                writeln!(out, "{}:", agent.title())?;
                vec![Err(format!("{error:#}"))]
            }
        };
        guarded = true;
        problems |= findings.iter().any(Result::is_err);
        for finding in findings {
            let (label, text) = match finding {
                Ok(text) => (style("ok     ").green(), text),
                Err(text) => (style("problem").red().bold(), text),
            };
            writeln!(out, "  {label}  {}", printable(&text.replace('\n', " ")))?;
        }
        writeln!(out, "\n  What its hooks cannot cover:")?;
        for gap in gaps(agent) {
            writeln!(out, "  - {gap}")?;
        }
        writeln!(out)?;
    }
    Ok(ExitCode::from(u8::from(problems || !guarded)))
}

fn gaps(agent: CodingAgent) -> impl Iterator<Item = &'static &'static str> {
    let own: &[&str] = match agent {
        CodingAgent::ClaudeCode => &[
            "A failed command's output cannot be replaced. The turn is stopped, but your next prompt sends it.",
            "A file named with @ in a prompt reaches the model with no tool hook.",
            "When a file that it has read changes on disk, the lines around the change reach the model unmasked.",
            "A project's settings can turn all hooks off.",
        ],
        CodingAgent::Codex => &[
            "The output of a command that is still running reaches the model with no hook.",
            "What is typed into a running command (write_stdin) fires no hook.",
            "A hook that you have not trusted is skipped silently, and any edit to it withdraws the trust.",
            "It cannot ask you, so with no resolver a liftable deny is a deny.",
        ],
    };
    own.iter().chain(&[
        "A prompt can be blocked, but not rewritten.",
        "The final answer is shown before it is judged, so you are only warned.",
        "Model calls have no hook, and neither has what a permitted command goes on to do.",
    ])
}
