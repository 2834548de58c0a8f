//! `hookcell build`: drives a language's own toolchain, and makes a component of the result.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use hookcell::{Config, InterceptorConfig, Source};

use super::language::Language;
use super::project::Project;
use super::{component, embedded, languages, timing};
use crate::{policy, terminal};

/// Far above a call's usual limit, so that a busy machine does not fail a sound build.
const START_TIMEOUT: Duration = Duration::from_secs(60);

const EXAMPLES: &str = "\
It leaves DIR/dist/<name>.wasm, once that has loaded in the sandbox, and times its calls.

Examples:
  hookcell build my-guard
  hookcell build --target wasm32-unknown-unknown";

/// Build a plugin with its language's own tools
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The directory that holds plugin.toml
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// For Rust: wasm32-wasip2 or wasm32-unknown-unknown [default: the first that is installed]
    #[arg(long)]
    target: Option<String>,
}

pub fn run(Args { dir, target }: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let project = Project::open(&dir)?;
    let language = languages::named(&project.language)
        .with_context(|| format!("{}: language", dir.join(Project::MANIFEST).display()))?;
    let target = target.as_deref();
    if target.is_some_and(|target| !language.targets.contains(&target)) {
        match language.targets {
            [] => bail!("{} has only one target: leave out --target", language.name),
            targets => bail!("--target must be {}", targets.join(" or ")),
        }
    }
    restore_sdk(&project, language)?;
    let wasm = component::from_wasm((language.build)(&project, target)?)?;
    let wasm = (project.metadata.added_to(wasm))
        .with_context(|| dir.join(Project::MANIFEST).display().to_string())?;
    try_loading(&project, &wasm, flags)?;

    let path = project.component();
    let shown = terminal::path(&dir.join(path.strip_prefix(&project.dir)?));
    publish(&project, &wasm).with_context(|| format!("cannot write {shown}"))?;
    let size = terminal::size(wasm.len());
    writeln!(io::stdout(), "Built {shown} ({size})")?;
    timing::after_build(&project)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes `sdk/` if it is missing, whole or not at all.
fn restore_sdk(project: &Project, language: &Language) -> Result<()> {
    let sdk = project.sdk();
    if sdk.symlink_metadata().is_err() {
        let staging = tempfile::tempdir_in(project.scratch()?)?;
        let copy = staging.path().join("sdk");
        embedded::extract(language.sdk, &copy)?;
        fs::rename(copy, &sdk).with_context(|| format!("cannot write {}", sdk.display()))?;
    }
    Ok(())
}

/// Loads the plugin with every grant, which also leaves its compiled code in the cache.
fn try_loading(project: &Project, wasm: &[u8], flags: &policy::Flags) -> Result<()> {
    let no_files = tempfile::tempdir()?;
    let mut plugin = InterceptorConfig::new(&project.name, Source::Bytes(wasm.into()));
    plugin.timeout = START_TIMEOUT;
    plugin.grant.state = true;
    plugin.grant.files = Some(no_files.path().to_owned());
    let mut config = Config::default();
    config.interceptors.push(plugin);

    let runtime = hookcell::executor::single_threaded()?;
    match runtime.block_on(flags.builder(config).one_shot().load()) {
        // It was given no settings, and may well require some.
        Err(error) if !error.is_about_settings() => {
            Err(policy::complete(error).context("it compiled, but does not load"))
        }
        _ => Ok(()),
    }
}

/// By a rename, so that a host that watches `dist/` never reads half a plugin.
fn publish(project: &Project, wasm: &[u8]) -> io::Result<()> {
    let path = project.component();
    let partial = path.with_extension(format!("{}.tmp", std::process::id()));
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&partial, wasm)?;
    fs::rename(partial, path)
}
