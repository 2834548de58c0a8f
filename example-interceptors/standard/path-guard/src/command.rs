//! The paths of a shell command.

mod arguments;
mod environment;
mod exempt;
mod git;
mod idioms;
mod loading;
mod programs;
mod statements;
mod uses;

use std::collections::BTreeMap;

use shell::{Allowed, Arg, Input, Invocation, Options, Reading, Source};
use tool_call::ToolCall;

use self::arguments::Word;
use self::programs::Operands;
use crate::patch;
use crate::protection::Access;
use crate::search::Search;

/// Each name that `find` looks for multiplies the arguments, so more count as any name.
const MAX_NAMES: usize = 16;

/// The commands of a group share one input, which would otherwise be read anew for each of them.
const MAX_READINGS: usize = 8;

/// A longer script is searched neither for idioms nor for what prints its environment.
const MAX_SCRIPT: usize = 256 * 1024;

pub fn search(call: &ToolCall, mut allowed: Vec<Allowed>, search: &mut Search) {
    for entry in &mut allowed {
        entry.script = idioms::simplify(std::mem::take(&mut entry.script), call.start());
    }
    let (mut commands, mut is_too_long) = (Vec::new(), false);
    let reading = call.read_commands_with(&allowed, |command| {
        let size = match &command {
            Source::Script(script) => script.len(),
            Source::Words(words) => words.iter().map(|word| word.len() + 1).sum(),
        };
        if size > MAX_SCRIPT {
            is_too_long = true;
            return command;
        }
        commands.push(command.clone());
        match command {
            Source::Script(script) => Source::Script(idioms::simplify(script, call.start())),
            // As in `["bash", "-lc", script]`.
            Source::Words(mut words) => {
                if let [_, option, script] = words.as_mut_slice()
                    && matches!(option.as_str(), "-c" | "-lc")
                {
                    *script = idioms::simplify(std::mem::take(script), call.start());
                }
                Source::Words(words)
            }
        }
    });
    let Some(reading) = reading else {
        return;
    };
    search_reading(&reading, search);
    search.in_exempt_command = exempt::is_all(&reading)
        && (reading.allowed.iter())
            .any(|&at| environment::is_printed(&Source::Script(allowed[at].script.clone())));
    if search.has_loaded() && commands.iter().any(environment::is_printed) {
        search.check_loaded_as_printed();
    } else if search.has_loaded() && is_too_long {
        search.give_up();
    }
    search.in_exempt_command = false;
}

fn search_reading(reading: &Reading, search: &mut Search) {
    let exempts = !exempt::may_be_passed_on(reading);
    for redirection in &reading.redirections {
        search.in_exempt_command = exempts && redirection.allowed;
        search.enter(&redirection.place);
        let access = if redirection.writes {
            Access::Write
        } else {
            Access::Read
        };
        uses::whole(search, Word::from(&redirection.file), access);
    }
    let (mut names, mut readings) = (Vec::new(), BTreeMap::new());
    for (index, invocation) in reading.invocations.iter().enumerate() {
        search.in_exempt_command = exempts && invocation.allowed;
        search.enter(&invocation.place);
        if invocation.name == "find" {
            names = sought_names(&invocation.args);
        }
        for text in patches(invocation).filter(|text| !text.is_empty()) {
            let count = readings.entry(text.as_ptr()).or_insert(0);
            *count += 1;
            if *count > MAX_READINGS {
                search.give_up();
                continue;
            }
            for file in patch::files(text) {
                search.check_written(file, Access::Write);
            }
        }
        let own = own_arguments(invocation, reading.invocations.get(index + 1));
        let args = Vec::from_iter(own.iter().flat_map(|arg| narrow(arg, &names)));
        let words = Vec::from_iter(args.iter().map(Word::from));
        match invocation.name.as_str() {
            "hookcell" if only_tells(own) => {
                // A policy that does not parse is quoted in the error.
                for file in Options::anywhere(own, "--config").values("--config") {
                    uses::whole(search, Word::from(file), Access::Read);
                }
            }
            "git" => git::search(search, &words),
            name => uses::search(search, name, &words),
        }
    }
    if reading.unread.is_some() {
        search.give_up();
    }
}

/// Whether these arguments have Hookcell only say what it would do, or what it did.
fn only_tells(args: &[Arg]) -> bool {
    let (_, rest) = Options::leading(args, "--config --plugins");
    (rest.first()).is_some_and(|it| matches!(it.text(), "explain" | "log" | "doctor"))
}

/// Without the command that a wrapper such as `sudo` runs, which is listed next.
fn own_arguments<'a>(invocation: &'a Invocation, next: Option<&Invocation>) -> &'a [Arg] {
    let args = invocation.args.as_slice();
    let wraps = |next: &&Invocation| match invocation.name.as_str() {
        "ssh" | "git" => true,
        // These are its own subcommands.
        "dotenv" => !matches!(next.name.as_str(), "list" | "get" | "set" | "unset"),
        name => matches!(
            programs::named(name).operands,
            Operands::Files(Access::Unknown)
        ),
    };
    let wrapped = next.filter(wraps).and_then(|next| {
        let at = args
            .iter()
            .position(|arg| arg.text().rsplit('/').next() == Some(&next.name))?;
        let is_same = args[at + 1..]
            .iter()
            .map(Arg::text)
            .eq(next.args.iter().map(Arg::text));
        (is_same || matches!(invocation.name.as_str(), "xargs" | "parallel")).then_some(at)
    });
    &args[..wrapped.unwrap_or(args.len())]
}

fn patches(invocation: &Invocation) -> impl Iterator<Item = &str> {
    let applies = match invocation.name.as_str() {
        "apply_patch" | "applypatch" | "patch" => true,
        "git" => invocation
            .args
            .iter()
            .any(|arg| matches!(arg.text(), "apply" | "am")),
        _ => false,
    };
    let input = match &invocation.input {
        Input::Text(text) => Some(text),
        _ => None,
    };
    invocation
        .args
        .iter()
        .chain(input)
        .filter(move |_| applies)
        .map(Arg::text)
}

/// The globs after `-name`, other than those that are left out.
fn sought_names(args: &[Arg]) -> Vec<&str> {
    let text = |at: usize| args.get(at).map_or("", Arg::text);
    let is_sought = |&at: &usize| {
        matches!(text(at), "-name" | "-iname")
            && !matches!(text(at.wrapping_sub(1)), "!" | "-not")
            && text(at + 2) != "-prune"
    };
    let names = Vec::from_iter((0..args.len()).filter(is_sought).map(|at| text(at + 1)));
    if names.len() > MAX_NAMES {
        Vec::new()
    } else {
        names
    }
}

/// Turns `dir/**`, for all that `find` visits, into the names that it looks for.
fn narrow(arg: &Arg, names: &[&str]) -> Vec<Arg> {
    match arg.text().strip_suffix("**") {
        Some(directory) if arg.is_found() && !names.is_empty() => Vec::from_iter(
            names
                .iter()
                .map(|name| arg.with_text(&format!("{directory}{name:.255}"))),
        ),
        _ => vec![arg.clone()],
    }
}
