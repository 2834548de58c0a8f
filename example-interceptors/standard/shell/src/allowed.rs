//! Finds, within a call, the commands that a user has let through.
//!
//! The walk notes a trace of what each command does. An allowed command occurs where the call's
//! trace holds that command's own. So quoting and spacing do not count, while a variable or a
//! function that changes what the same text does makes it another command.

use std::rc::Rc;

use crate::{Arg, Input, Path, Place, Reading, Source, Unread, walk};

/// A command, pipeline or list that is let through.
pub struct Allowed {
    /// As Bash text.
    pub script: String,
    /// The directory at or below which it must run. `None` for anywhere.
    pub within: Option<Path>,
}

/// How a command follows the one before it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Link {
    Next,
    And,
    Or,
    Pipe,
}

/// What counts of an argument when two are compared.
#[derive(PartialEq)]
pub(crate) struct Spelling {
    text: Rc<str>,
    glob: bool,
    downloaded: bool,
}

#[derive(PartialEq)]
pub(crate) enum Token {
    Start(Link),
    End,
    /// A variable whose value is not known, and whether the call has set it.
    Variable(String, bool),
    Assignment(Spelling),
    /// The words, and what is on standard input.
    Run(Vec<Spelling>, Vec<Spelling>),
    Read(Spelling),
    Write(Spelling),
    Append(Spelling),
}

/// What a token stands for in the reading.
pub(crate) enum Subject {
    Nothing,
    /// The directory of a command that nothing around it alters, as `sudo` or `export` would.
    Unaltered(Path),
    Invocation(usize),
    Redirection(usize),
}

pub(crate) type Trace = Vec<(Token, Subject)>;

/// These run their command as it is, so they leave no token.
const TRANSPARENT: [&str; 6] = ["time", "timeout", "gtimeout", "nohup", "nice", "command"];

/// These run a script as it is.
const PLAIN_SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "eval"];

const PROGRAM_DIRECTORIES: [&str; 4] = [
    "/bin/",
    "/usr/bin/",
    "/usr/local/bin/",
    "/opt/homebrew/bin/",
];

#[rustfmt::skip]
const QUIET_OPTIONS: [&str; 7] = [
    "--fail", "--silent", "--show-error", "--location", "--progress-bar", "--quiet", "-nv",
];

/// Whether what this program runs may act otherwise than when it is typed alone.
pub(crate) fn alters(name: &str) -> bool {
    !TRANSPARENT.contains(&name) && !PLAIN_SHELLS.contains(&name)
}

impl From<&Arg> for Spelling {
    fn from(arg: &Arg) -> Self {
        Self {
            text: arg.text.clone(),
            // The `?` of a URL matches no file, quoted or not.
            glob: arg.glob && !arg.text.contains("://"),
            downloaded: arg.downloaded,
        }
    }
}

impl Token {
    /// The token of one run of a program, if it leaves one.
    pub(crate) fn run(name: &str, first: &Arg, args: &[Arg], stdin: &Input) -> Option<Self> {
        if TRANSPARENT.contains(&name) && !args.is_empty() {
            return None;
        }
        let bare = |directory| first.text().strip_prefix(directory);
        let program = PROGRAM_DIRECTORIES.into_iter().find_map(bare);
        let program = first.with_text(program.unwrap_or(first.text()));
        let mut words = vec![Spelling::from(&program)];
        for arg in args {
            match (name, arg.text()) {
                ("curl" | "wget", text) if is_quiet_option(name, text) => {}
                ("wget", text @ ("-O-" | "-qO-" | "-qO")) => {
                    words.push((&Arg::new("-O")).into());
                    words.extend(text.ends_with('-').then(|| (&Arg::new("-")).into()));
                }
                _ => words.push(arg.into()),
            }
        }
        let input = match stdin {
            Input::Inherited => &[],
            Input::File(arg) if arg.text() == "/dev/null" => &[],
            Input::File(arg) | Input::Text(arg) => std::slice::from_ref(arg),
            Input::Found(paths) => &**paths,
        };
        Some(Self::Run(words, input.iter().map(Into::into).collect()))
    }
}

/// Whether the option changes only how a download reports progress, fails or follows redirects.
fn is_quiet_option(program: &str, text: &str) -> bool {
    let quiet = if program == "curl" { "fsSL#" } else { "q" };
    let letters = text.strip_prefix('-').unwrap_or_default();
    QUIET_OPTIONS.contains(&text)
        || !letters.is_empty() && letters.chars().all(|it| quiet.contains(it))
}

/// As [`read`](crate::read), and marks what belongs to an occurrence of an allowed command.
pub fn read_allowing(commands: &[Source], place: Place, allowed: &[Allowed]) -> Reading {
    let (mut reading, trace) = walk::traced(commands, place.clone(), !allowed.is_empty());
    for (index, entry) in allowed.iter().enumerate() {
        let script = [Source::Script(entry.script.clone())];
        let (own, wanted) = walk::traced(&script, place.clone(), true);
        let is_within = |cwd: &Path| {
            let holds = |root: &Path| cwd.is_known() && cwd.below(root.as_str()).is_some();
            entry.within.as_ref().is_none_or(holds)
        };
        let mut found = Vec::new();
        match own.unread {
            None => {
                for (at, (_, subject)) in trace.iter().enumerate() {
                    if matches!(subject, Subject::Unaltered(cwd) if is_within(cwd)) {
                        found.extend(occurrence(&wanted, &trace[at..]).unwrap_or_default());
                    }
                }
            }
            // Where such a command ends cannot be told, so it must be all of the call.
            Some(Unread::Syntax) if is_whole(commands, &entry.script) && is_within(place.cwd()) => {
                reading.unread = reading.unread.filter(|it| *it != Unread::Syntax);
                reading.allowed.push(index);
                found.extend(trace.iter().map(|it| &it.1));
            }
            Some(_) => {}
        }
        if !found.is_empty() && reading.allowed.last() != Some(&index) {
            reading.allowed.push(index);
        }
        for subject in found {
            match *subject {
                Subject::Invocation(at) => reading.invocations[at].allowed = true,
                Subject::Redirection(at) => reading.redirections[at].allowed = true,
                Subject::Nothing | Subject::Unaltered(_) => {}
            }
        }
    }
    reading
}

/// What the wanted tokens stand for, if the trace starts with them. The call may also send their
/// output to files, and those are not part of the occurrence.
fn occurrence<'a>(wanted: &Trace, trace: &'a [(Token, Subject)]) -> Option<Vec<&'a Subject>> {
    let is_output = |token: &Token| matches!(token, Token::Write(_) | Token::Append(_));
    // The first token says only how the command is chained to what is before it.
    let mut rest = trace.iter().skip(1);
    let tokens = wanted.get(1..)?.iter().map(|(wanted, _)| {
        let (token, subject) = rest.find(|(token, _)| token == wanted || !is_output(token))?;
        (token == wanted).then_some(subject)
    });
    tokens.collect()
}

fn is_whole(commands: &[Source], script: &str) -> bool {
    let text = match commands {
        [Source::Script(text)] => text,
        [Source::Words(words)] => match words.as_slice() {
            [shell, option, text]
                if PLAIN_SHELLS.contains(&shell.rsplit('/').next().unwrap_or_default())
                    && matches!(option.as_str(), "-c" | "-lc") =>
            {
                text
            }
            _ => return false,
        },
        _ => return false,
    };
    text.trim() == script.trim()
}
