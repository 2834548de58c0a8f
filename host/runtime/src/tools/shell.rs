//! The tools that run a shell command, and the usual names of their arguments.

use hookcell_core::JsonKind;

use super::annotation::Annotation;
use super::argument::Argument;
use super::name::{self, Match};

/// Names that say "shell" by themselves.
#[rustfmt::skip]
const SHELLS: &[&str] = &[
    // Claude Code, Copilot CLI, OpenCode and Anthropic's API
    "bash", "powershell", "bashcodeexecution",
    // Codex, OpenAI Agents and LangChain's middleware
    "shell", "shellcommand", "localshell", "execcommand",
    // Gemini CLI, Microsoft Agent Framework, Cursor and VS Code
    "runshellcommand", "runshell", "runterminalcmd", "runterminalcommand", "runinterminal",
    // MCP servers, and tools that people write for frameworks
    "sh", "zsh", "bashtool", "bashcommand", "shelltool", "shellexec", "shellexecute", "runbash",
    "runbashcommand", "runcommand", "runcmd", "executebash", "executecommand", "executeshell",
    "executeshellcommand", "executeterminalcommand",
];

/// Names that other kinds of tool have too. They are shells only in a call that has a command.
#[rustfmt::skip]
const AMBIGUOUS: &[&str] = &[
    "terminal", "exec", "execute", "monitor", "startprocess", "runprocess", "startcommand",
];

/// Claude Code's tool, which is surely a shell when it is spelt just so.
const MONITOR: &str = "Monitor";

/// Before a name such as `shell` or `execute`, these say that the commands are in another language.
#[rustfmt::skip]
const OTHER_LANGUAGES: &[&str] = &[
    "sql", "sqlite", "postgres", "mongo", "mongodb", "redis", "cypher", "python", "javascript",
];
const ANY_LANGUAGE: &[&str] = &["shell", "terminal", "exec", "execute"];

/// Arguments that hold a script, or a program with its arguments as a list.
const COMMAND: &[&str] = &["command", "cmd", "commandline"];
/// Holds a script, or a list of scripts.
const COMMANDS: &[&str] = &["commands"];
/// Holds a shell script only in a tool whose name says "shell".
const SCRIPT: &[&str] = &["script"];
const PROGRAM_ARGUMENTS: &[&str] = &["args", "arguments"];
/// In a call that has several, the first of this list counts.
#[rustfmt::skip]
const WORKDIRS: &[&str] = &[
    "workdir", "cwd", "workingdirectory", "workingdir", "dirpath", "directory", "dir",
];
/// Objects that hold the arguments above, as OpenAI's `action` does.
const WRAPPERS: &[&str] = &["action", "options"];

/// Arguments of a call that runs nothing: it restarts the shell, polls or stops an earlier command,
/// or, as `Monitor` can, watches a WebSocket.
#[rustfmt::skip]
const CONTROLS: &[&str] = &[
    "restart", "reset", "sessionid", "shellid", "bashid", "processid", "pid", "jobid", "taskid", "ws",
];
/// Text that such a call may have too.
const REMARKS: &[&str] = &["description", "action"];

/// How sure it is that a tool is a shell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Its name is one that other kinds of tool have too.
    Possible,
    /// Its name ends like a shell's.
    Likely,
    Sure,
}

pub fn recognize(tool: &str) -> Option<Certainty> {
    if tool == MONITOR || name::is_any(tool, SHELLS) {
        return Some(Certainty::Sure);
    }
    let matches = |known: &str| {
        let found = name::matches(tool, known)?;
        let is_foreign = ANY_LANGUAGE.contains(&known)
            && name::ends_with_any(name::before(tool, known)?, OTHER_LANGUAGES);
        (!is_foreign).then_some(found)
    };
    match SHELLS.iter().filter_map(|known| matches(known)).max() {
        Some(Match::Suffix) => Some(Certainty::Likely),
        Some(Match::Qualified | Match::Whole) => Some(Certainty::Sure),
        None => (AMBIGUOUS.iter().find_map(|known| matches(known))).map(|_| Certainty::Possible),
    }
}

/// Describes a call by the usual names of arguments. Says whether it is the call of a shell.
pub fn describe(args: &Argument<'_>, certainty: Certainty, annotation: &mut Annotation) -> bool {
    let is_sure = certainty == Certainty::Sure;
    // Every argument that may hold a command is listed, since only the tool knows which it runs.
    each_member(args, |key, member| {
        if !(is_sure || member.is_string() || member.is_list()) {
            return;
        }
        if name::is_any(key, COMMAND)
            || certainty > Certainty::Possible && name::is_any(key, SCRIPT)
        {
            annotation.add_command(member);
        } else if name::is_any(key, COMMANDS) {
            annotation.add_scripts(member);
        }
    });
    if !annotation.has_command() {
        annotation.command_missing = is_sure && !runs_nothing(args);
        return is_sure;
    }
    each_member(args, |key, member| {
        if name::is_any(key, PROGRAM_ARGUMENTS) && (member.is_list() || member.is_string()) {
            annotation.arguments.get_or_insert_with(|| member.pointer());
        }
    });
    annotation.workdir = workdir(args);
    true
}

/// The pointer to the argument that says where a command starts.
pub fn workdir(args: &Argument<'_>) -> Option<String> {
    let (mut best, mut pointer) = (WORKDIRS.len(), None);
    each_member(args, |key, member| {
        let is_key = |known: &&str| name::is_any(key, &[known]);
        if member.is_string()
            && let Some(rank) = WORKDIRS[..best].iter().position(is_key)
        {
            (best, pointer) = (rank, Some(member.pointer()));
        }
    });
    pointer
}

fn each_member(args: &Argument<'_>, mut visit: impl FnMut(&str, &Argument<'_>)) {
    for (key, member) in args.members() {
        if WRAPPERS.contains(&key) {
            (member.members()).for_each(|(key, inner)| visit(key, &inner));
        } else {
            visit(key, &member);
        }
    }
}

/// Whether a call only controls the shell, and has no other text that could be a command.
fn runs_nothing(args: &Argument<'_>) -> bool {
    let mut controls = false;
    for (key, member) in args.members() {
        match member.value.kind() {
            _ if name::is_any(key, CONTROLS) => controls |= member.value.as_bool() != Some(false),
            JsonKind::Bool | JsonKind::Number => {}
            JsonKind::String if name::is_any(key, REMARKS) || member.value.text() == "\"\"" => {}
            _ => return false,
        }
    }
    controls
}
