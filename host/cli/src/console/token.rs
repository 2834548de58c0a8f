//! `hookcell console token`: who may sign in.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hookcell_adapters::console::Tokens;

use crate::policy;
use crate::terminal::{self, Table};

/// The pack's `path-guard` keeps agents out of any directory with this name.
const DIRECTORY_NAME: &str = "console-tokens";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token, and print it. Only its digest is kept
    Add {
        /// Whose it is. The log gives this name for their answers
        name: String,
    },
    /// Show who has a token
    List,
    /// End a token at once, also in a console that is running
    Revoke {
        /// Whose it is
        name: String,
    },
}

#[derive(clap::Args)]
pub struct DirectoryFlag {
    /// Where the digests of the approvers' tokens are [default: ~/.local/state/hookcell/console-tokens]
    #[arg(long, global = true, value_name = "DIR", value_parser = policy::path_parser())]
    console_tokens: Option<PathBuf>,
}

impl DirectoryFlag {
    pub fn open(&self) -> Result<Tokens> {
        let usual = || Some(hookcell::directories::state()?.join(DIRECTORY_NAME));
        let directory = self.console_tokens.clone().or_else(usual);
        let directory = directory.context("there is no home directory: pass --console-tokens")?;
        if !directory.ends_with(DIRECTORY_NAME) {
            terminal::warn(&format!(
                "an agent that can write to {} can let itself in. The pack guards it only if it is named {DIRECTORY_NAME}",
                terminal::path(&directory)
            ));
        }
        Ok(Tokens::new(directory))
    }

    /// The command that makes a token in this directory.
    pub fn add_command(&self) -> String {
        let mut command = "hookcell console token add YOUR_NAME".to_owned();
        if let Some(directory) = &self.console_tokens {
            let directory = directory.to_string_lossy();
            let quoted = shlex::try_quote(&directory).unwrap_or_default();
            command += &format!(" --console-tokens {quoted}");
        }
        command
    }
}

pub fn run(command: Command, directory: &DirectoryFlag) -> Result<ExitCode> {
    let (tokens, mut out) = (directory.open()?, io::stdout());
    match command {
        Command::Add { name } => {
            writeln!(out, "{}", tokens.add(&name)?)?;
            terminal::note(&format!(
                "This is the token of {name}, and it is not shown again. Keep it in a password manager, and not in a file that an agent can read."
            ));
            terminal::note("Run `hookcell console`, open its address, and paste the token there.");
        }
        Command::Revoke { name } => {
            tokens.revoke(&name)?;
            writeln!(out, "Revoked the token of {name}")?;
        }
        Command::List => {
            let (approvers, mut table) = (tokens.list()?, Table::new(["Name", "Made"]));
            for one in &approvers {
                let made = one.made_at.map(|time| format!("{time:.0}"));
                let made = made.unwrap_or_else(|| "its file is unreadable: revoke it".to_owned());
                table.row([one.name.clone(), made]);
            }
            match approvers.is_empty() {
                true => terminal::note(&format!(
                    "Nobody has a token in {}. To make one, run: {}",
                    terminal::path(tokens.directory()),
                    directory.add_command()
                )),
                false => write!(out, "{table}")?,
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
