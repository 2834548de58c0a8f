//! `hookcell completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  hookcell completions bash > ~/.local/share/bash-completion/completions/hookcell
  hookcell completions zsh > ~/.zfunc/_hookcell
  hookcell completions fish > ~/.config/fish/completions/hookcell.fish";

/// Print a script that lets a shell complete this command
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // By way of a buffer, since the generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut <crate::Cli>::command(),
        "hookcell",
        &mut script,
    );
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
