//! What `doctor` asks of an agent, and what it finds.

use std::ffi::OsString;
use std::time::Duration;

use serde_json::Value;

/// The result of one check, as a sentence for the user.
#[derive(Debug)]
pub enum Check {
    /// What was found to be right.
    Passed(String),
    /// What may be wrong, or may be the user's choice.
    Warning(String),
    /// What is wrong, and how to repair it.
    Problem(String),
}

/// A made-up event, with which `doctor` tries the installed hook.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    /// The made-up session.
    pub session_id: &'a str,
    /// The working directory.
    pub cwd: &'a str,
    /// What happens.
    pub kind: SampleKind<'a>,
}

/// What happens in a [`Sample`].
#[derive(Clone, Copy)]
pub enum SampleKind<'a> {
    /// The session starts.
    SessionStart,
    /// The user sends this prompt.
    Prompt(&'a str),
    /// This shell command is about to run.
    BeforeCommand(&'a str),
    /// A shell command has run.
    AfterCommand {
        /// The command.
        command: &'a str,
        /// The one line that it printed.
        output: &'a str,
    },
    /// The session ends.
    SessionEnd,
}

/// How an agent runs its hook for one event.
pub struct Invocation {
    /// The agent's name for the event.
    pub event: &'static str,
    /// The shell that runs `command`.
    pub shell: OsString,
    /// The installed command line, or `None` if the event has no hook.
    pub command: Option<String>,
    /// How long the agent waits.
    pub timeout: Duration,
    /// What the hook gets on stdin.
    pub payload: Value,
}

/// What an agent does on a reply.
pub enum Reaction {
    /// It goes ahead.
    Proceeds,
    /// It goes ahead with other arguments.
    Rewrites,
    /// It asks the user.
    Asks,
    /// It does not go ahead, for this reason.
    Blocks(String),
}
