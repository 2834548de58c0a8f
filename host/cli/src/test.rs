//! `hookcell test`: runs cases against a plugin or a whole policy, in the real sandbox.

mod report;
mod subject;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use console::style;
use hookcell::printable;
use hookcell_adapters::cases::{Case, CaseFile, Runner};

use crate::author::{languages, timing};
use crate::{policy, terminal};

const EXAMPLES: &str = "\
A folder with a plugin.toml tests that plugin, as `hookcell build` left it. Any other tests the
policy: the flags', else the hookcell.toml beside the cases. Exits 0, or 1 if a case failed.

Examples:
  hookcell test my-guard
  hookcell test policy/cases.toml --config policy/hookcell.toml
  hookcell test --only refund --verbose";

/// Run a plugin's or a policy's test cases in the sandbox
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder that holds a cases.toml, or a file of cases
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Report only the cases whose name holds this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let file = if args.path.is_dir() {
        args.path.join("cases.toml")
    } else {
        args.path
    };
    let contents = CaseFile::read(&file)?;
    let wanted = |case: &Case| {
        args.only
            .as_ref()
            .is_none_or(|text| case.name.contains(text))
    };
    let lacking = match &args.only {
        Some(text) => format!("whose name holds `{text}`"),
        None => "to run".to_owned(),
    };
    ensure!(
        contents.cases.iter().any(wanted),
        "{} has no case {lacking}",
        file.display()
    );

    let (subject, project) = subject::find(&file, &contents, flags)?;
    let mut runner = Runner::new(&subject);
    let runtime = hookcell::executor::single_threaded()?;
    let mut out = io::stdout().lock();
    let language = project
        .as_ref()
        .and_then(|project| languages::named(&project.language).ok());
    let traces_lines = language.is_some_and(|language| language.traces_lines);
    let (mut passed, mut failed) = (Vec::new(), 0);
    // A case that is left out still runs if it prepares a session for others.
    for case in contents
        .cases
        .iter()
        .filter(|case| wanted(case) || case.session.is_some())
    {
        let result = runtime.block_on(runner.run(case));
        let result = result.map_err(|error| subject::explain(&subject, error))?;
        if !wanted(case) {
            continue;
        }
        if result.mismatches.is_empty() {
            passed.push(case);
            writeln!(out, "{}  {}", style("ok  ").green(), printable(&case.name))?;
            continue;
        }
        failed += 1;
        let place = style(format!("{}:{}", terminal::path(&file), case.line)).dim();
        writeln!(
            out,
            "{}  {}  {place}",
            style("FAIL").red().bold(),
            printable(&case.name)
        )?;
        let stalled =
            (result.timed_out && traces_lines).then(|| runtime.block_on(runner.last_line(case)));
        for line in report::lines(&result, stalled.flatten().as_deref()) {
            writeln!(out, "      {line}")?;
        }
    }
    writeln!(out, "\n{} passed, {failed} failed", passed.len())?;
    if let Some(project) = &project
        && let Some(times) = runtime.block_on(runner.call_times(&passed))
    {
        timing::report(project, &times);
    }
    Ok(ExitCode::from(u8::from(failed > 0)))
}
