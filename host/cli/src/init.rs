//! `hookcell init`: writes a starting configuration.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookcell::Config;

use crate::{policy, terminal};

const EXAMPLES: &str = "\
It never overwrites a file.

Examples:
  hookcell init                       Write ./hookcell.toml
  hookcell init --config staging.toml
  hookcell init --plugins plugins     Also make a directory for components, and load from it";

/// Write a starting configuration
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let path = flags.config.as_deref();
    let path = path.unwrap_or(Path::new(policy::FILE_NAME));
    let name = terminal::path(path);
    if path.symlink_metadata().is_ok() {
        bail!("{name} already exists: edit it, or name a new file with --config");
    }
    if path
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("json"))
    {
        bail!("{name} would be read as a host declaration: end its name in .toml");
    }
    let home = path.parent().unwrap_or(Path::new(""));
    let mut text = Config::DEFAULT_POLICY.to_owned();
    if let Some(dir) = &flags.plugins {
        text.insert_str(0, &plugins_key(dir, home)?);
    }
    for dir in flags.plugins.as_deref().into_iter().chain([home]) {
        fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
    }
    File::create_new(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;

    writeln!(io::stdout(), "Wrote {name}")?;
    let flag = flags
        .config
        .as_ref()
        .map_or("", |_| " Give each the same --config.");
    terminal::note(&format!(
        "Next, `hookcell check` shows what runs where, and `hookcell replay` tries it.{flag}"
    ));
    Ok(ExitCode::SUCCESS)
}

/// The flag counts from the current directory, but the key from `home`, that of its file.
fn plugins_key(dir: &Path, home: &Path) -> Result<String> {
    let dir = std::path::absolute(dir)?;
    let home = std::path::absolute(Path::new(".").join(home))?;
    let dir = match dir.strip_prefix(home) {
        Ok(inner) if inner.as_os_str().is_empty() => Path::new("."),
        Ok(inner) => inner,
        Err(_) => &dir,
    };
    let dir = dir.to_str().context("the --plugins path is not UTF-8")?;
    Ok(format!("plugins = {}\n\n", toml::Value::from(dir)))
}
