//! `hookcell eval`: contexts in, outcomes out.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell::{HostError, InvalidContext};

use crate::{policy, terminal};
use hookcell_adapters::input::{Documents, Lines, Source};

const EXAMPLES: &str = r#"Each answer is one line: {"proceed", "verdict", "target", "record"}, with `target` only if the
action proceeds. The exit code is 0, or 1 if any action was blocked.

Examples:
  hookcell eval context.json
  hookcell eval --config strict.toml < contexts.jsonl | jq .verdict"#;

/// Judge contexts, and answer each with a line of JSON
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Contexts as JSON Lines, or one JSON document; `-` is stdin
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let source = Source::open(&args.file)?;
    let policy = flags.policy()?;
    if let Some(text) = policy.announcement().filter(|_| !flags.verbose) {
        terminal::note(&text);
    }
    let limit = policy.config.max_context_bytes;
    let runtime = hookcell::executor::multi_threaded()?;
    // A pipe can stay open for as long as an agent runs. A file is judged by one policy throughout.
    let builder = match source.length {
        None => flags.watching(policy, |config| config),
        Some(_) => flags.builder(policy.config),
    };
    let host = runtime.block_on(policy::load(builder))?;
    if args.file.as_os_str() == "-" && io::stdin().is_terminal() {
        terminal::note("Reading contexts from the terminal, one on each line. Ctrl-D ends.");
    }

    let mut out = io::stdout().lock();
    let (mut blocked, mut empty) = (false, true);
    for chunk in Documents::new(Lines::new(source.reader, limit)).live(source.length.is_none()) {
        let chunk = chunk.with_context(|| format!("cannot read {}", source.name))?;
        let outcome = match &chunk.bytes {
            Some(bytes) => runtime.block_on(host.emit_json(bytes)),
            None => runtime.block_on(host.refuse(InvalidContext::too_large(limit))),
        };
        let verdict = outcome.verdict();
        if verdict.host_error() == Some(HostError::ContextInvalid) {
            let why = verdict.message.as_deref().unwrap_or_default();
            let hint = match chunk.bytes.as_deref().map(<[u8]>::trim_ascii) {
                Some([b'[', ..]) => ". To judge each item of an array, pipe it through jq -c '.[]'",
                _ => "",
            };
            terminal::warn(&format!("{}, {}: {why}{hint}", source.name, chunk.place()));
        }
        terminal::notices(&outcome);
        empty = false;
        blocked |= !outcome.proceeds();
        hookcell_adapters::json::write_line(&mut out, &outcome)?;
        out.flush()?;
    }
    if empty {
        terminal::warn(&format!("{} holds no context", source.name));
    }
    Ok(ExitCode::from(u8::from(blocked)))
}
