//! `hookcell replay`: what a policy would have done to recorded conversations.

mod input;
mod report;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookcell::{Config, Profile};
use hookcell_adapters::agents::PolicyPaths;
use hookcell_adapters::replay::{ChangeKind, Replay, Report, with_profile};

use self::input::Input;
use crate::network::HttpFlag;
use crate::policy::{self, Location, Policy};

const EXAMPLES: &str = "\
It uses fresh in-memory state, asks nobody for approval, and writes no audit log. What it cannot
read is listed with its line. If it can read nothing, it exits 2. It exits 1 if it finds what --fail-on names.

Examples:
  hookcell replay chats.jsonl
  hookcell replay chats.jsonl --plugins dist --compare-profiles
  hookcell replay chats.jsonl --config new.toml --baseline hookcell.toml
  hookcell replay ~/.claude/projects
  hookcell replay transcripts --config new.toml --baseline old.toml --fail-on blocked,allowed
  hookcell replay chats.jsonl --json | jq .points.pre_tool_call";

/// Show what the policy would have done to recorded conversations
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Conversations from a model API or an agent framework, a coding agent's transcript, or a
    /// directory of such files; `-` is stdin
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
    /// Exit with 1 if the comparison with the baseline finds this
    #[arg(
        long,
        value_name = "WHAT",
        value_delimiter = ',',
        requires = "baseline"
    )]
    fail_on: Vec<FailOn>,
    /// Leave the machine-wide policy out, to try a policy that is to replace it
    #[arg(long)]
    without_system: bool,
    /// Save each emission's record, as JSON Lines
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
    #[command(flatten)]
    http: HttpFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// A step that is newly denied, or newly needs approval
    Blocked,
    /// A step that newly goes ahead, or is no longer rewritten
    Allowed,
    /// Any step that is decided or rewritten differently
    Change,
}

impl FailOn {
    fn is_found(self, report: &Report) -> bool {
        let kinds: &[ChangeKind] = match self {
            Self::Blocked => &[ChangeKind::NewlyBlocked],
            Self::Allowed => &[ChangeKind::NewlyAllowed, ChangeKind::NoLongerRewritten],
            Self::Change => &ChangeKind::ALL,
        };
        let changes = report.changes.as_ref();
        changes.is_some_and(|changes| kinds.iter().any(|&kind| changes.count(kind) > 0))
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let input = Input::open(&args.file)?;
    let read = match args.without_system {
        true => Policy::read_alone,
        false => Policy::read,
    };
    let Policy { config, origin, .. } = flags.named(read(flags.location()?)?);
    let baseline = Location::named(PolicyPaths {
        config: args.baseline.clone(),
        plugins: None,
    });
    let baseline = baseline.map(read).transpose()?;
    let (baseline, baseline_origin) = baseline.map(|other| (other.config, other.origin)).unzip();
    let report = hookcell::executor::multi_threaded()?.block_on(async {
        let replay = prepare(&args, &input, flags, config, baseline).await?;
        input.play(replay, &args.file).await
    })?;
    let fails = args.fail_on.iter().any(|what| what.is_found(&report));
    let mut out = BufWriter::new(io::stdout().lock());
    match args.json {
        true => report.write_json(&mut out)?,
        false => report::write(&mut out, report, &origin, baseline_origin.as_deref())?,
    }
    out.flush()?;
    Ok(ExitCode::from(u8::from(fails)))
}

async fn prepare(
    args: &Args,
    input: &Input,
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
        let files = input.files().iter().map(PathBuf::as_path);
        let inputs = inputs.into_iter().flatten().chain(files);
        replay.save_records(create_records(path, inputs)?);
    }
    Ok(replay)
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
