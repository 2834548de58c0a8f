//! `hookcell replay`: what a policy would have done to recorded conversations.

mod changes;
mod reasons;
mod report;
mod tally;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use hookcell::{Config, Host, Profile};

use crate::policy::{self, Policy};
use crate::{ruling, terminal};
use changes::Changes;
use hookcell_adapters::input::Source;
use hookcell_adapters::replay::conversation::Conversation;
use hookcell_adapters::replay::driver;
use hookcell_adapters::replay::recording::Recording;
use report::Report;
use tally::Points;

const EXAMPLES: &str = "\
It uses fresh in-memory state, asks nobody for approval, and writes no audit log.

Examples:
  hookcell replay chats.jsonl
  hookcell replay chats.jsonl --plugins dist --compare-profiles
  hookcell replay chats.jsonl --config new.toml --baseline hookcell.toml
  cat ~/.claude/projects/*/*.jsonl | hookcell replay -
  hookcell replay chats.jsonl --json | jq .points.pre_tool_call";

/// Show what the policy would have done to recorded conversations
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// OpenAI chat or Anthropic Messages conversations, or transcripts of Claude Code or Codex;
    /// `-` is stdin
    file: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also run the same interceptors under each of the four profiles
    #[arg(long)]
    compare_profiles: bool,
    /// List the decisions that differ from those under this configuration
    #[arg(long, value_name = "OTHER.toml")]
    baseline: Option<PathBuf>,
    /// Save each emission's record, as JSON Lines
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let source = Source::open(&args.file)?;
    let report = hookcell::executor::multi_threaded()?.block_on(async {
        let replay = Replay::prepare(&args, flags).await?;
        replay.read(source).await
    })?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.json {
        true => report.write_json(&mut out)?,
        false => report.write_text(&mut out)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

struct Replay {
    host: Host,
    /// One for each of `report.profiles`.
    profiles: Vec<Host>,
    baseline: Option<Host>,
    records: Option<BufWriter<File>>,
    report: Report,
}

impl Replay {
    async fn prepare(args: &Args, flags: &policy::Flags) -> Result<Self> {
        let load = |config: Config| policy::load(flags.builder(config.rehearsal()));
        let Policy { config, origin } = flags.policy()?;
        let host = load(config.clone()).await?;
        let mut report = Report::new(origin, &host);
        let mut profiles = Vec::new();
        for profile in Profile::ALL.into_iter().filter(|_| args.compare_profiles) {
            profiles.push(load(ruling::under(config.clone(), profile)).await?);
            report.profiles.push((profile, Points::default()));
        }
        let mut baseline = None;
        if let Some(path) = &args.baseline {
            let Policy { config, origin } = Policy::from_file(path)?;
            baseline = Some(load(config).await?);
            report.changes = Some(Changes::new(origin).context("cannot make a temporary file")?);
        }
        let config = flags
            .config
            .as_deref()
            .unwrap_or(Path::new(policy::FILE_NAME));
        let inputs = [Some(&*args.file), Some(config), args.baseline.as_deref()];
        let records = args.records.as_deref();
        let records = records.map(|path| create_records(path, inputs.into_iter().flatten()));
        Ok(Self {
            host,
            profiles,
            baseline,
            records: records.transpose()?,
            report,
        })
    }

    async fn read(mut self, source: Source) -> Result<Report> {
        let started = Instant::now();
        let bar = match source.length {
            Some(_) => terminal::progress(source.length, "{bar:40} {percent}%  {msg}, {eta} left"),
            None => terminal::progress(None, "{spinner} {msg}"),
        };
        let unreadable = || format!("cannot read {}", source.name);
        let mut recording =
            Recording::new(bar.wrap_read(source.reader)).with_context(unreadable)?;
        while let Some(read) = recording.next_conversation().with_context(unreadable)? {
            match read {
                Ok(conversation) => self.play(&conversation).await?,
                Err(fault) => {
                    self.report.bad_lines += 1;
                    terminal::warn(&format!("{}, {fault}", source.name));
                }
            }
            bar.set_message(terminal::count(self.report.conversations, "conversation"));
        }
        if self.report.conversations + self.report.bad_lines == 0 {
            terminal::warn(&format!("{} holds no conversation", source.name));
        }
        if let Some(records) = &mut self.records {
            records.flush().context("cannot write the records")?;
        }
        self.report.elapsed = started.elapsed();
        Ok(self.report)
    }

    async fn play(&mut self, conversation: &Conversation) -> Result<()> {
        let report = &mut self.report;
        report.conversations += 1;
        report.unparsed_arguments += conversation.unparsed_arguments();
        let number = report.conversations;

        let mut before = changes::Decisions::default();
        if let Some(host) = &self.baseline {
            driver::play(host, conversation, number, |emission| {
                terminal::notices(emission.outcome);
                before.keep(emission);
                Ok(())
            })
            .await?;
        }
        let orphans = driver::play(&self.host, conversation, number, |emission| {
            terminal::notices(emission.outcome);
            report.add(emission);
            if let Some(changes) = &mut report.changes {
                changes
                    .compare(&before, emission)
                    .context("cannot write a temporary file")?;
            }
            if let Some(records) = &mut self.records {
                hookcell_adapters::json::write_line(records, emission.outcome.record())
                    .context("cannot write the records")?;
            }
            Ok(())
        });
        let orphans = orphans.await?;
        report.orphan_results += orphans;
        for (host, (_, points)) in self.profiles.iter().zip(&mut report.profiles) {
            driver::play(host, conversation, number, |emission| {
                terminal::notices(emission.outcome);
                points.add(emission);
                Ok(())
            })
            .await?;
        }
        Ok(())
    }
}

fn create_records<'a>(
    path: &Path,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<BufWriter<File>> {
    let name = path.display();
    if let Ok(existing) = path.canonicalize() {
        let mut inputs = inputs.filter_map(|input| input.canonicalize().ok());
        ensure!(
            inputs.all(|input| input != existing),
            "--records would overwrite {name}, which is an input: name another file"
        );
    }
    let file = File::create(path).with_context(|| format!("cannot write {name}"))?;
    Ok(BufWriter::new(file))
}
