//! What a command would do.

use std::rc::Rc;

use crate::{Arg, Place};

/// A command as a tool is given it.
#[derive(Clone, Debug)]
pub enum Source {
    /// Text for a shell.
    Script(String),
    /// A program and its arguments, which no shell expands.
    Words(Vec<String>),
}

/// Everything that a command might run or redirect, on any branch.
#[derive(Debug, Default)]
pub struct Reading {
    /// A wrapper, such as `sudo`, comes before the command that it runs.
    pub invocations: Vec<Invocation>,
    /// Each variable that is put into the environment of any command, with its value.
    pub exports: Vec<(String, Arg)>,
    /// The files named by `<`, `>` and the like.
    pub redirections: Vec<Redirection>,
    /// [`Unread::Syntax`], [`Unread::Limit`] or [`Unread::NoCommand`], if the lists are incomplete.
    pub unread: Option<Unread>,
    /// Which of the [allowed](crate::read_allowing) commands occur, by their index.
    pub allowed: Vec<usize>,
}

/// One run of a program or builtin.
#[derive(Debug)]
pub struct Invocation {
    /// Without its directory, in lower case, as macOS would find it.
    pub name: String,
    /// After expansion, without the name.
    pub args: Vec<Arg>,
    /// Where it runs.
    pub place: Place,
    /// Its standard input.
    pub input: Input,
    /// What it runs in a container or on another machine, as `docker exec` and `ssh` do. The paths
    /// and places of those commands say nothing about this machine.
    pub remote: Vec<Invocation>,
    /// Why the code that it runs could not be read.
    pub unread: Option<Unread>,
    /// The variables that the call has put into its environment.
    pub environment: Rc<[(Rc<str>, Arg)]>,
    /// It is part of an [allowed](crate::read_allowing) command.
    pub allowed: bool,
}

/// A file that the shell opens.
#[derive(Debug)]
pub struct Redirection {
    /// As written, after expansion.
    pub file: Arg,
    /// Where `file` starts from.
    pub place: Place,
    /// Whether it is opened for writing.
    pub writes: bool,
    /// It is part of an [allowed](crate::read_allowing) command.
    pub allowed: bool,
}

/// What flows into a command.
#[derive(Clone, Debug)]
pub enum Input {
    /// Whatever the agent gave the shell.
    Inherited,
    /// The content of a file.
    File(Arg),
    /// A here-document, or the output of a command.
    Text(Arg),
    /// The paths that `find` prints, as a glob for each of its starting points.
    Found(Rc<[Arg]>),
}

impl Input {
    pub(crate) fn is_downloaded(&self) -> bool {
        matches!(self, Self::Text(text) if text.downloaded)
    }

    pub(crate) fn nothing() -> Self {
        Self::Text(Arg::new(""))
    }

    pub(crate) fn unknown(downloaded: bool) -> Self {
        Self::Text(Arg::unknown(downloaded))
    }
}

/// Why something could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// The call of a shell tool has no command, or one that is neither text nor a list of words.
    NoCommand,
    /// It is not valid Bash.
    Syntax,
    /// It is nested too deeply, or expands to too much.
    Limit,
    /// The command's name is known only at run time.
    Name,
    /// The inline script is known only at run time.
    Script,
    /// The code comes from the network.
    Download,
}
