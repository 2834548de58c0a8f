//! `hookcell test`: runs cases against a plugin or a whole policy, in the real sandbox.

mod judge;
mod subject;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use console::style;
use hookcell::{Config, Event, Host, Session, printable};

use self::subject::Subject;
use crate::{policy, terminal};
use hookcell_adapters::cases::file::{self as cases, Case, Cases, Expect};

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
    let cases = Cases::read(&file)?;
    let wanted = |case: &Case| {
        args.only
            .as_ref()
            .is_none_or(|text| case.name.contains(text))
    };
    ensure!(
        cases.list.iter().any(wanted),
        "{} has no case to run",
        file.display()
    );

    let mut runner = Runner {
        flags,
        subject: Subject::find(&file, &cases, flags)?,
        log: Arc::default(),
        sessions: HashMap::new(),
    };
    let runtime = hookcell::executor::single_threaded()?;
    let mut out = io::stdout().lock();
    let (mut passed, mut failed) = (0, 0);
    // A case that is left out still runs if it prepares a session for others.
    for case in cases
        .list
        .iter()
        .filter(|case| wanted(case) || case.session.is_some())
    {
        let faults = runtime.block_on(runner.run(case))?;
        let log = std::mem::take(&mut *runner.log.lock().expect("never poisoned"));
        if !wanted(case) {
            continue;
        }
        if faults.is_empty() {
            passed += 1;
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
        for line in faults.iter().chain(&log) {
            writeln!(out, "      {line}")?;
        }
    }
    writeln!(out, "\n{passed} passed, {failed} failed")?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

struct Runner<'a> {
    flags: &'a policy::Flags,
    subject: Subject,
    /// What guests logged during the current case, escaped.
    log: Arc<Mutex<Vec<String>>>,
    /// By name and settings. Each has a host of its own, so that no global state is shared.
    sessions: HashMap<(String, Option<String>), (Host, Session)>,
}

impl Runner<'_> {
    /// Returns what is wrong, as escaped lines.
    async fn run(&mut self, case: &Case) -> Result<Vec<String>> {
        let key = case
            .session
            .clone()
            .map(|name| (name, case.settings.as_ref().map(ToString::to_string)));
        let (host, session) = match key.as_ref().and_then(|key| self.sessions.get(key)) {
            Some(known) => known.clone(),
            None => match (self.load(self.subject.config(case)?).await, case.expect) {
                (Ok(host), _) => (
                    host.clone(),
                    host.session(case.session.as_deref().unwrap_or("test")),
                ),
                (Err(error), Expect::BadSettings) if error.is_about_settings() => {
                    return Ok(judge::refusal(case, &error));
                }
                // The case's own settings fail the case. Anything else would fail them all.
                (Err(error), _) if case.settings.is_some() && error.is_about_settings() => {
                    return Ok(error
                        .message()
                        .lines()
                        .map(|line| printable(line).into_owned())
                        .collect());
                }
                (Err(error), _) => return Err(self.subject.explain(&error)),
            },
        };
        self.sessions
            .extend(key.map(|key| (key, (host.clone(), session.clone()))));
        let outcome = match &case.action {
            cases::Action::Step(step) => session.emit_adapted(step.clone()).await,
            cases::Action::Context(text) => host.emit_json(text.as_bytes()).await,
        };
        Ok(judge::outcome(case, &outcome))
    }

    async fn load(&self, config: Config) -> Result<Host, hookcell::LoadError> {
        let log = Arc::clone(&self.log);
        let keep = move |event: Event<'_>| {
            if let Event::GuestLog { name, text } = event {
                let mut log = log.lock().expect("never poisoned");
                log.push(
                    style(format!("log of {}:", printable(name)))
                        .dim()
                        .to_string(),
                );
                log.extend(
                    text.lines()
                        .map(|line| format!("  {}", printable(&line.replace('\t', "    ")))),
                );
            }
        };
        self.flags
            .builder(config)
            .one_shot()
            .on_event(keep)
            .load()
            .await
    }
}
