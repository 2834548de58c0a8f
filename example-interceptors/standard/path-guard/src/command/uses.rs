//! The paths that one program is given.

use super::arguments::{Arguments, Word};
use super::loading;
use super::programs::{self, DATA_OPTIONS, Operands, Program};
use crate::path::Path;
use crate::protection::Access::{self, Create, Read, ReadTree, Unknown, Use, Write, WriteTree};
use crate::search::Search;

pub fn search(search: &mut Search, name: &str, words: &[Word]) {
    let has = |text: &str| words.iter().any(|word| word.text == text);
    match name {
        "dd" => {
            for word in words {
                match word.text.split_once('=') {
                    Some(("if", text)) => whole(search, Word { text, ..*word }, Read),
                    Some(("of", text)) => whole(search, Word { text, ..*word }, Write),
                    _ => {}
                }
            }
        }
        // `.env` is also a usual name for a Python environment.
        _ if (name == "uv" || name.starts_with("python")) && has("venv") => {}
        "yq" if words
            .first()
            .is_some_and(|it| matches!(it.text, "e" | "eval" | "ea" | "eval-all")) =>
        {
            run(search, &programs::named(name), &words[1..]);
        }
        _ => {
            let program = programs::named(name);
            let (loaded, mut others) = loading::split(name, &program, words);
            let prints_kubeconfig =
                has("config") && has("view") && (has("--raw") || has("--flatten"));
            for (file, access) in loaded {
                within(search, file, if prints_kubeconfig { Read } else { access });
            }
            if matches!(program.operands, Operands::Files(Unknown)) {
                others = without_settings(&others);
            }
            run(search, &program, &others);
        }
    }
}

/// Leaves out the names of settings, as in `config get app.env`, `-Dapp.env` and `jsonpath=.spec.env`.
fn without_settings<'a>(words: &[Word<'a>]) -> Vec<Word<'a>> {
    let is_setting = |at: usize| {
        let text = words[at].text;
        let previous = |back| at.checked_sub(back).map_or("", |at: usize| words[at].text);
        let is_key = match previous(1) {
            "explain" => true,
            "get" | "set" | "unset" | "delete" => {
                matches!(previous(2), "config" | "configure" | "pkg" | "kv")
            }
            _ => false,
        };
        let query = text
            .trim_start_matches("--output=")
            .trim_start_matches("-o")
            .trim_start_matches('=');
        is_key && !text.contains(['/', '@'])
            || text.starts_with("-D") && !text.contains('=')
            || ["jsonpath=", "custom-columns=", "go-template="]
                .iter()
                .any(|it| query.starts_with(it))
    };
    Vec::from_iter(
        (0..words.len())
            .filter(|&at| !is_setting(at))
            .map(|at| words[at]),
    )
}

pub fn resolve(search: &Search, word: Word) -> Path {
    search.bases.resolve(word.text, word.is_glob)
}

pub fn whole(search: &mut Search, word: Word, access: Access) {
    let (text, access) = match word.text.strip_suffix("/**").filter(|_| word.is_glob) {
        Some("") => ("/", access.throughout()),
        Some(directory) => (directory, access.throughout()),
        None => (word.text, access),
    };
    if !text.is_empty() {
        search.check(&resolve(search, Word { text, ..word }), access);
    }
}

/// Also finds the path in `@file`, `name=@file`, `HEAD:file` and `file:/mount`.
fn within(search: &mut Search, word: Word, access: Access) {
    if search.check_url(word.text, access) {
        return;
    }
    let is_prose = word.text.contains(char::is_whitespace) && !word.text.starts_with(['/', '~']);
    let is_negated = word.text.starts_with('!')
        || word.text.starts_with(":!")
        || word.text.starts_with(":(exclude)");
    if is_prose && access == Unknown || is_negated {
        return;
    }
    if is_prose || !word.text.contains(['=', '@', ':', ',', ';', '<']) {
        return whole(search, word, access);
    }
    if !word.text.contains('=') || word.text.starts_with('/') {
        whole(search, word, access);
    }
    // A part is no directory to go into: that of `host:.` lies on another machine.
    let access = if access == ReadTree { Read } else { access };
    for item in word.text.split([',', ';']) {
        // What stands before `=` is a name, as in `global.env=staging`.
        let value = match item.split_once('=') {
            Some((_, url)) if url.contains("://") => url,
            _ => item.rsplit('=').next().unwrap_or(item),
        };
        if !search.check_url(value.trim_start_matches('@'), access) {
            for text in value.split(['@', ':', '<']) {
                whole(search, Word { text, ..word }, access);
            }
        }
    }
}

pub fn run(search: &mut Search, program: &Program, words: &[Word]) {
    if matches!(program.operands, Operands::Data) {
        return;
    }
    let arguments = Arguments::parse(words, program);
    for &(flag, value) in &arguments.options {
        let is_data =
            flag.is_in(program.data) || flag.is_in(DATA_OPTIONS) && !flag.is_in(program.reads);
        let Some(value) = value.filter(|_| !is_data) else {
            continue;
        };
        let access = match program.operands {
            _ if flag.is_in(program.writes) => Write,
            Operands::Files(Unknown) => Unknown,
            _ => Read,
        };
        let is_glob = value.is_glob || flag.is_in("--include --glob -g");
        within(search, Word { is_glob, ..value }, access);
    }

    let recursive = arguments.has(program.recursive);
    let widen = |access| match access {
        _ if arguments.has(program.in_place) => Write,
        Read if arguments.has(program.quiet) => Use,
        _ if recursive => Access::throughout(access),
        _ => access,
    };
    let operands = arguments.operands.as_slice();
    let (files, access) = match program.operands {
        Operands::Data => return,
        Operands::Files(access) => (operands, widen(access)),
        Operands::Script(access) => {
            let is_given = arguments.has("-f --file --files")
                || arguments.value("-e --regexp --expression").is_some();
            // Of `jq --arg name value`, only the name was taken as the option's.
            let values = arguments
                .options
                .iter()
                .filter(|(flag, _)| flag.is_in("--arg --argjson"));
            let skipped = usize::from(!is_given) + values.count();
            (operands.get(skipped..).unwrap_or_default(), widen(access))
        }
        Operands::Attributes => (operands, Access::Attributes { recursive }),
        Operands::Copy => return transfer(search, &arguments, &[widen(Read)], widen(Write)),
        Operands::Move => return transfer(search, &arguments, &[WriteTree], WriteTree),
        // A link is a second name, under which the file could be changed.
        Operands::Link => return transfer(search, &arguments, &[ReadTree, Unknown], Write),
        Operands::Archive => return tar(search, &arguments, words),
    };
    for &file in files {
        within(search, file, access);
    }
}

fn transfer(search: &mut Search, arguments: &Arguments, of_source: &[Access], of_copy: Access) {
    let (destination, sources) = match (
        arguments.value("-t --target-directory"),
        arguments.operands.split_last(),
    ) {
        (Some(directory), _) => (directory, arguments.operands.as_slice()),
        (None, Some((&last, sources))) => (last, sources),
        (None, None) => return,
    };
    let keeps_existing = arguments.has("-n --no-clobber --ignore-existing")
        || arguments
            .value("--update")
            .is_some_and(|it| it.text.starts_with("none"));
    let of_destination = if arguments.has("--delete") {
        WriteTree
    } else if keeps_existing {
        Create
    } else {
        Write
    };
    whole(search, destination, of_destination);
    let directory = resolve(search, destination);
    for &source in sources {
        for &access in of_source {
            within(search, source, access);
        }
        let copy = directory.receiving(&resolve(search, source));
        search.check(&copy, if source.is_glob { Unknown } else { of_copy });
    }
}

fn tar(search: &mut Search, arguments: &Arguments, words: &[Word]) {
    // The first argument may be options without a dash, as in `tar xf`.
    let bundle = words
        .first()
        .map(|word| word.text)
        .filter(|text| !text.starts_with('-'));
    let directory = arguments.value("-C --directory");
    if let Some(directory) = directory {
        search.bases.cwd = resolve(search, directory);
    }
    if arguments.has("-x --extract --get") || bundle.is_some_and(|letters| letters.contains('x')) {
        search.check(&search.bases.cwd.clone(), Write);
        return;
    }
    let access = if arguments.has("--remove-files") {
        WriteTree
    } else {
        ReadTree
    };
    for &operand in &arguments.operands {
        whole(search, operand, access);
    }
}
