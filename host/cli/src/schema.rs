//! `hookcell schema`: prints the JSON Schema of `hookcell.toml`.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use hookcell::Config;

use crate::terminal;

/// The name in the `#:schema` line of the default policy.
const FILE_NAME: &str = "hookcell.schema.json";

const EXAMPLES: &str = "\
An editor finds it through the line `#:schema ./hookcell.schema.json` at the top of the policy.
`hookcell init` writes both.

Example:
  hookcell schema > hookcell.schema.json";

/// Print the JSON Schema of hookcell.toml, for editors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    io::stdout().write_all(Config::json_schema().as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Puts the schema beside a new policy, unless one is there. The policy works without it.
pub fn write_beside(policy: &Path) {
    let path = policy.with_file_name(FILE_NAME);
    let written = File::create_new(&path)
        .and_then(|mut file| file.write_all(Config::json_schema().as_bytes()));
    if let Err(error) = written
        && error.kind() != ErrorKind::AlreadyExists
    {
        terminal::warn(&format!("cannot write {}: {error}", path.display()));
    }
}
