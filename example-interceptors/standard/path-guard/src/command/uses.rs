//! The paths that one program is given.

use super::arguments::{Arguments, Word};
use super::programs::{self, DATA_OPTIONS, Operands, Program};
use crate::path::Path;
use crate::protection::Access::{self, Read, ReadTree, Unknown, Write, WriteTree};
use crate::search::{Search, is_scheme, of_file_url};

pub fn search(search: &mut Search, name: &str, words: &[Word]) {
    let has = |text: &str| words.iter().any(|word| word.text == text);
    match name {
        "git" => git(search, words),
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
        _ => run(search, &programs::named(name), words),
    }
}

fn resolve(search: &Search, word: Word) -> Path {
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
    const SEPARATORS: [char; 6] = ['=', '@', ':', ',', ';', '<'];
    match word.text.split_once("://") {
        Some(("file", rest)) => return search.check(&of_file_url(rest), access),
        Some((scheme, _)) if is_scheme(scheme) => return,
        _ => {}
    }
    let is_prose = word.text.contains(char::is_whitespace) && !word.text.starts_with(['/', '~']);
    let is_negated = word.text.starts_with('!')
        || word.text.starts_with(":!")
        || word.text.starts_with(":(exclude)");
    if is_prose && access == Unknown || is_negated {
        return;
    }
    whole(search, word, access);
    if word.text.contains(SEPARATORS) && !is_prose {
        // A part is no directory to go into: that of `host:.` lies on another machine.
        let access = if access == ReadTree { Read } else { access };
        for text in word.text.split(SEPARATORS) {
            whole(search, Word { text, ..word }, access);
        }
    }
}

fn run(search: &mut Search, program: &Program, words: &[Word]) {
    if matches!(program.operands, Operands::Data) {
        return;
    }
    let arguments = Arguments::parse(words, program);
    for &(flag, value) in &arguments.options {
        let Some(value) = value.filter(|_| !flag.is_in(program.data) && !flag.is_in(DATA_OPTIONS))
        else {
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
    whole(
        search,
        destination,
        if arguments.has("--delete") {
            WriteTree
        } else {
            Write
        },
    );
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

fn git(search: &mut Search, mut words: &[Word]) {
    while let [option, rest @ ..] = words {
        words = rest;
        match (option.text, rest) {
            ("-C", [directory, rest @ ..]) => {
                search.bases.cwd = resolve(search, *directory);
                words = rest;
            }
            ("-c" | "--git-dir" | "--work-tree", [_, rest @ ..]) => words = rest,
            (option, _) if option.starts_with('-') => {}
            // These change only the index.
            ("rm" | "restore", _)
                if rest
                    .iter()
                    .any(|word| matches!(word.text, "--cached" | "--staged")) =>
            {
                return;
            }
            (subcommand, _) => return run(search, &programs::of_git(subcommand), rest),
        }
    }
}
