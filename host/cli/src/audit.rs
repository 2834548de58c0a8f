//! `hookcell audit`: checks and reads the audit log.

mod show;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use crate::{policy, terminal};

const EXAMPLES: &str = "\
Examples:
  hookcell audit verify audit.jsonl
  kubectl logs hookcell-0 | hookcell audit verify /dev/stdin
  hookcell audit show audit.jsonl --decision deny --since 2h
  hookcell audit show audit.jsonl --session run-1 --json | jq .record.verdict";

/// Check or read the audit log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: AuditCommand,
}

#[derive(clap::Subcommand)]
enum AuditCommand {
    /// Follow the hash chain, and name the first changed or missing line. Exits 1 if there is one
    Verify {
        /// The log, which is read after the files that it was rotated to [default: audit.path, else the default log]
        file: Option<PathBuf>,
        /// The oldest files were deleted on purpose: start wherever the first one does
        #[arg(long)]
        pruned: bool,
    },
    /// List the decisions in the log
    Show {
        /// The log, which is read after the files that it was rotated to [default: audit.path, else the default log]
        file: Option<PathBuf>,
        #[command(flatten)]
        options: show::Options,
    },
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let (AuditCommand::Verify { file, .. } | AuditCommand::Show { file, .. }) = &args.command;
    let path = match file {
        Some(path) => path.clone(),
        None => {
            let policy::Policy { config, origin, .. } = flags.policy_of_records()?;
            let log = config.audit_or_default();
            let log = log.filter(|log| config.audit.is_some() || log.path.exists());
            let log = log.with_context(|| {
                let why = match config.default_audit {
                    true => "has no [audit], and no hook or proxy has written the default log yet",
                    false => "switches the log off",
                };
                format!("name the log, or another --config: {origin} {why}")
            })?;
            if matches!(log.path.to_str(), Some("/dev/stdout" | "/dev/stderr")) {
                let stream = log.path.display();
                bail!("{origin} logs to {stream}: name a file that holds that output");
            }
            if config.audit.is_none() {
                let path = log.path.display();
                terminal::note(&format!(
                    "{origin} names no log, so this is the default one: {path}"
                ));
            }
            log.path
        }
    };
    let unreadable = || format!("cannot read {}", path.display());
    match args.command {
        AuditCommand::Show { options, .. } => {
            show::run(
                hookcell::audit::Reader::open(&path).with_context(unreadable)?,
                &options,
            )?;
            Ok(ExitCode::SUCCESS)
        }
        AuditCommand::Verify { pruned, .. } => {
            let report = hookcell::audit::verify(&path, pruned).with_context(unreadable)?;
            for (file, line) in &report.torn {
                terminal::warn(&format!(
                    "{}: line {line} was cut short, as by a crash",
                    file.display()
                ));
            }
            if report.damage.is_none() && report.other_lines > 0 {
                let others = terminal::count(report.other_lines, "line");
                terminal::note(&format!("Passed over {others} of other output."));
            }
            let (mut out, lines) = (io::stdout().lock(), terminal::count(report.lines, "line"));
            match (&report.damage, &report.head) {
                (Some(damage), _) => {
                    writeln!(out, "Damaged: {damage}\nSound before that: {lines}")?
                }
                (None, Some(head)) if report.chains > 1 => {
                    let chains = report.chains;
                    writeln!(
                        out,
                        "Sound: {lines} in {chains} chains, the last up to {head}"
                    )?
                }
                (None, Some(head)) => writeln!(out, "Sound: {lines}, up to {head}")?,
                (None, None) => writeln!(out, "Sound: {lines}")?,
            }
            Ok(ExitCode::from(u8::from(report.damage.is_some())))
        }
    }
}
