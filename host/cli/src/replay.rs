//! `hookcell replay`: what a policy would have done to recorded conversations.

mod report;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookcell::{Config, Profile};
use hookcell_adapters::input::Source;
use hookcell_adapters::replay::{Progress, Replay, Report, with_profile};

use crate::network::HttpFlag;
use crate::policy::{self, Policy};
use crate::terminal;

const EXAMPLES: &str = "\
It uses fresh in-memory state, asks nobody for approval, and writes no audit log. What it cannot
read is listed with its line. If it can read nothing, it exits 2.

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
    /// Conversations from a model API or an agent framework, or transcripts of Claude Code or
    /// Codex; `-` is stdin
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
    #[command(flatten)]
    http: HttpFlag,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let source = Source::open(&args.file)?;
    let Policy { config, origin, .. } = flags.policy()?;
    let baseline = args
        .baseline
        .as_deref()
        .map(Policy::from_file)
        .transpose()?;
    let (baseline, baseline_origin) = baseline.map(|other| (other.config, other.origin)).unzip();
    let report = hookcell::executor::multi_threaded()?.block_on(async {
        let replay = prepare(&args, flags, config, baseline).await?;
        play(replay, source).await
    })?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.json {
        true => report.write_json(&mut out)?,
        false => report::write(&mut out, report, &origin, baseline_origin.as_deref())?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

async fn prepare(
    args: &Args,
    flags: &policy::Flags,
    config: Config,
    baseline: Option<Config>,
) -> Result<Replay> {
    let load = |config: Config| policy::load(flags.builder(args.http.rehearsal(config)));
    args.http.warn(&config);
    let mut replay = Replay::new(load(config.clone()).await?);
    for profile in Profile::ALL.into_iter().filter(|_| args.compare_profiles) {
        replay.compare_profile(profile, load(with_profile(config.clone(), profile)).await?);
    }
    if let Some(baseline) = baseline {
        args.http.warn(&baseline);
        replay.compare_baseline(load(baseline).await?);
    }
    if let Some(path) = &args.records {
        let inputs = [Some(&*args.file), config.file(), args.baseline.as_deref()];
        replay.save_records(create_records(path, inputs.into_iter().flatten())?);
    }
    Ok(replay)
}

async fn play(replay: Replay, source: Source) -> Result<Report> {
    let Source {
        reader,
        name,
        length,
    } = source;
    let bar = match length {
        Some(_) => terminal::progress(length, "{bar:40} {percent}%  {msg}, {eta} left"),
        None => terminal::progress(None, "{spinner} {msg}"),
    };
    let show = |progress: Progress<'_>| match progress {
        Progress::Played(count) => bar.set_message(terminal::count(count, "conversation")),
        Progress::Unread(unread) => terminal::warn(&format!("{name}, {unread}")),
        Progress::Notice(text) => terminal::warn(text),
    };
    Ok(replay.run(&name, bar.wrap_read(reader), show).await?)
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
