//! What a shell command writes. Any program may store the text that it is given, so all of that
//! counts as written, unless the program is known to only search for it or show it.

use std::collections::BTreeSet;

use shell::{Arg, Input, Invocation, Reading, UNKNOWN};

use super::{Change, patch, sed};
use crate::file_kind::{FileKind, FileKinds, is_file_name, is_listed};
use crate::mask;

/// The reading lists the commands that these run, so they are judged by those.
const WRAPPERS: &str = "bash sh zsh dash ksh eval sudo doas env command builtin exec time timeout \
    nice nohup stdbuf xargs find fd";
const SEARCHERS: &str = "grep egrep fgrep zgrep rg ag ack test [ [[";
const PRINTERS: &str = "echo printf cat head tail wc sort uniq diff cmp less true :";
const PATCHERS: &str = "apply_patch applypatch patch";
/// Each of their operands is a file that they write, whatever its name.
const WRITERS: &str = "tee sponge";

/// What a program does with the text that it is given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// It looks for its arguments, or keeps them as a message that replaces nothing.
    Mentions,
    /// The text is written only if something catches the output.
    Prints,
    Patches,
    Substitutes,
    Unknown,
}

/// `texts` are the call's arguments as written, and `file` is what it writes apart from its command.
pub fn changes(
    reading: &Reading,
    texts: Vec<String>,
    file: Option<FileKind>,
    kinds: &FileKinds,
) -> Vec<Change> {
    // The reading does not say whose a redirection is, so each counts for every program.
    let redirections = reading.redirections.iter();
    let redirected = redirections
        .filter(|it| it.writes && !it.file.text().starts_with("/dev/"))
        .map(|it| kinds.of(&it.place, it.file.text()))
        .max();
    let (mut changes, mut masks_seen, mut any_file) = (Vec::new(), 0, redirected.max(file));
    // The commands of a group share one input, which is read once for each role.
    let mut inputs = BTreeSet::new();
    // What is printed is written if it may reach a file or a program along a way that is not known.
    let (mut printed, mut is_caught) = (Vec::new(), redirected.is_some());
    for invocation in &reading.invocations {
        if is_listed(WRAPPERS, &invocation.name) {
            continue;
        }
        let role = role(invocation);
        let args = Vec::from_iter(invocation.args.iter().map(Arg::text));
        let input = match &invocation.input {
            Input::Text(it) if inputs.insert((it.text().as_ptr(), role)) => Some(it.text()),
            _ => None,
        };
        let given = || args.iter().copied().chain(input);
        masks_seen += given().flat_map(mask::find_any).count();
        let kind = |path: &str| kinds.of(&invocation.place, path);
        let mut change = Change::to(FileKind::Code);
        let mut files = Vec::new();
        match role {
            Role::Mentions => {
                printed.extend(input.map(Into::into));
                continue;
            }
            Role::Prints => {
                printed.extend(given().map(Into::into));
                continue;
            }
            Role::Patches => {
                let unnamed = FileKind::Configuration;
                changes.extend(
                    input
                        .iter()
                        .flat_map(|it| patch::changes(it, unnamed, kind)),
                );
                let patches = args.iter().filter(|arg| patch::is_patch(arg));
                changes.extend(patches.flat_map(|it| patch::changes(it, unnamed, kind)));
            }
            Role::Substitutes => {
                files = read_scripts(&args, &mut change);
                change.new.extend(input.map(Into::into));
            }
            Role::Unknown => {
                change.new.extend(given().map(Into::into));
                // A value's name may be the argument before it.
                change.new.push(args.join(" "));
                if is_listed(WRITERS, &invocation.name) {
                    files.extend(args.iter().filter(|arg| !arg.starts_with('-')));
                } else {
                    // Inline code has the names of its files in quotes.
                    let words = given().flat_map(|text| text.split(['"', '\'', '=']));
                    files.extend(words.filter(|word| is_file_name(word)));
                }
            }
        }
        is_caught |= given().any(|text| text.contains(UNKNOWN));
        let file = files.into_iter().map(kind).max().max(redirected);
        any_file = any_file.max(file);
        change.file = file.unwrap_or(FileKind::Code);
        changes.push(change);
    }
    let mut rest = Change::to(any_file.unwrap_or(FileKind::Code));
    if is_caught {
        rest.new = printed;
    }
    // A mask that no program was seen to get is in a variable, or in a part that was not read.
    let masks = texts.iter().flat_map(|text| mask::find_any(text)).count();
    if masks > masks_seen || reading.unread.is_some() {
        rest.new.extend(texts);
    }
    changes.push(rest);
    changes
}

fn role(invocation: &Invocation) -> Role {
    let args = || invocation.args.iter().map(Arg::text);
    let has = |words: &[&str]| args().any(|arg| words.contains(&arg));
    let patches = match has(&["-R", "--reverse"]) {
        true => Role::Unknown,
        false => Role::Patches,
    };
    match invocation.name.as_str() {
        "sed" | "gsed" => Role::Substitutes,
        "perl" if args().any(sed::is_substitution) => Role::Substitutes,
        "rg" if has(&["-r", "--replace"]) => Role::Prints,
        "git" => match git_subcommand(args()) {
            Some("apply" | "am") => patches,
            Some("commit" | "tag" | "grep" | "log" | "diff" | "show") => Role::Mentions,
            _ => Role::Unknown,
        },
        "gh" | "glab" if has(&["pr", "mr", "issue"]) && !has(&["edit", "update"]) => Role::Mentions,
        name if is_listed(SEARCHERS, name) => Role::Mentions,
        name if is_listed(PRINTERS, name) => Role::Prints,
        name if is_listed(PATCHERS, name) => patches,
        _ => Role::Unknown,
    }
}

fn git_subcommand<'a>(mut args: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    loop {
        match args.next()? {
            "-C" | "-c" => drop(args.next()),
            flag if flag.starts_with('-') => {}
            subcommand => return Some(subcommand),
        }
    }
}

/// Reads the scripts among the arguments of `sed` or `perl` into `change`, and returns the files.
fn read_scripts<'a>(args: &[&'a str], change: &mut Change) -> Vec<&'a str> {
    let (mut files, mut expects_script) = (Vec::new(), true);
    for &arg in args.iter().filter(|arg| !arg.is_empty()) {
        if let Some(script) = arg.strip_prefix("--expression=") {
            sed::read(script, change);
            expects_script = false;
        } else if arg.starts_with('-') && !mask::is_in(arg) {
            expects_script |= arg == "--expression" || !arg.starts_with("--") && arg.ends_with('e');
        } else if std::mem::take(&mut expects_script) || mask::is_in(arg) {
            sed::read(arg, change);
        } else {
            files.push(arg);
        }
    }
    files
}
