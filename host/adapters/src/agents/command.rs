//! The command line that an agent runs as its hook.

use std::io;
use std::path::{Path, PathBuf};

use crate::agents::program::own_path;
use crate::agents::timeouts::{self, DEFAULT_TIMEOUT_SECONDS};

/// Marks the line of the machine's hook.
pub(crate) const SYSTEM: &str = "--system";

/// Follows a command, and turns its crash or its absence into exit code 2 with a reason.
pub(crate) const OR_DENY: &str = " || { echo 'Hookcell stopped this step. If it gave no reason, run hookcell doctor.' >&2; exit 2; }";

const OR_WARN: &str = " || exit 1";

/// What `install` asks an agent to run.
pub struct HookCommand {
    /// A line for the shell that depends on neither `PATH` nor the working directory.
    pub line: String,
    /// How long the agent is to wait for it.
    pub timeout_seconds: u32,
    /// What stays of an entry that is there already, besides all that the user added to it. With
    /// `None`, the entry is replaced whole.
    pub keep: Option<Keep>,
}

/// Which of an installed entry's own choices count for more than the new command's.
#[derive(Clone, Copy)]
pub struct Keep {
    /// Its `--config` and `--plugins`, if it has either.
    pub policy: bool,
    /// Its timeout and deadline.
    pub timeout: bool,
}

/// Why the hook's command line cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    /// The running program's path is unknown.
    #[error("cannot find the path of hookcell itself: {0}")]
    OwnPath(io::Error),
    /// A path cannot be made absolute.
    #[error("cannot find the whole path of {}: {}", .0.display(), .1)]
    Relative(PathBuf, io::Error),
    /// A path is not text.
    #[error("{} is not UTF-8, so JSON cannot hold it", .0.display())]
    NotUtf8(PathBuf),
    /// A path cannot be quoted for the shell.
    #[error(transparent)]
    Quote(#[from] shlex::QuoteError),
}

impl HookCommand {
    /// Runs this program as the hook of the agent with this name, under the given policy.
    ///
    /// # Errors
    /// If a path cannot be written into the line.
    pub fn new(
        agent: &str,
        config: Option<&Path>,
        plugins: Option<&Path>,
        timeout_seconds: u32,
    ) -> Result<Self, CommandError> {
        let program = own_path().map_err(CommandError::OwnPath)?;
        let mut words = vec![absolute(&program)?, "hook".into(), agent.into()];
        for (flag, path) in [("--config", config), ("--plugins", plugins)] {
            if let Some(path) = path {
                words.extend([flag.into(), absolute(path)?]);
            }
        }
        if timeout_seconds != DEFAULT_TIMEOUT_SECONDS {
            let deadline = timeouts::deadline_ms(timeout_seconds);
            words.extend(["--deadline-ms".into(), deadline.to_string()]);
        }
        Ok(Self {
            line: shlex::try_join(words.iter().map(String::as_str))?,
            timeout_seconds,
            keep: None,
        })
    }

    /// The same command as the hook of the whole machine.
    #[must_use]
    pub fn for_system(mut self) -> Self {
        self.line = format!("{} {SYSTEM}", self.line);
        self
    }
}

/// `line`, for an agent that goes ahead when its hook fails in any other way than with exit code 2.
pub(crate) fn failing_closed(line: &str) -> String {
    ending_in(line, OR_DENY)
}

/// `line`, for an event at which that agent would take a missing program for a deny, and loop.
pub(crate) fn never_denying(line: &str) -> String {
    ending_in(line, OR_WARN)
}

fn ending_in(line: &str, fallback: &str) -> String {
    if line.contains(fallback) {
        return line.to_owned();
    }
    // The user may have ended the line with a `;`, a newline or a comment.
    let line = line.trim_end_matches([' ', '\t', '\n', ';']);
    match line.contains(" #") {
        true => format!("{{ {line}\n}}{fallback}"),
        false => format!("{line}{fallback}"),
    }
}

pub(crate) fn absolute(path: &Path) -> Result<String, CommandError> {
    let whole =
        std::path::absolute(path).map_err(|error| CommandError::Relative(path.into(), error))?;
    let text = whole.into_os_string().into_string();
    text.map_err(|whole| CommandError::NotUtf8(whole.into()))
}
