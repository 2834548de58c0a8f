//! Runs the programs of a language's toolchain.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

/// A program on the `PATH`. What it prints reaches the user on stderr.
pub struct Tool {
    pub program: &'static str,
    /// Shown after "Install it with:" when the program is missing. It may have several lines.
    pub install: &'static str,
}

impl Tool {
    /// A command that runs the program in `dir`, for [`Tool::run`] or [`Tool::output`].
    pub fn command(&self, dir: &Path) -> Command {
        let mut command = Command::new(self.program);
        command.current_dir(dir);
        command
    }

    /// Runs `command` to success.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        self.finish(command.stdout(io::stderr())).map(drop)
    }

    /// Runs `command` to success, and returns its stdout instead of showing it.
    pub fn output(&self, command: &mut Command) -> Result<String> {
        let bytes = self.finish(command.stdout(Stdio::piped()))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn finish(&self, command: &mut Command) -> Result<Vec<u8>> {
        let program = self.program;
        let command = command.stdin(Stdio::null()).stderr(Stdio::inherit());
        let output = match command.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let install = self.install.replace('\n', "\n  ");
                bail!("`{program}` is not on the PATH. Install it with:\n  {install}")
            }
            other => other.with_context(|| format!("cannot run `{program}`"))?,
        };
        if !output.status.success() {
            bail!("`{program}` failed ({})", output.status);
        }
        Ok(output.stdout)
    }
}
