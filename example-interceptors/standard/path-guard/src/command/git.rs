//! The paths that git is given.

use super::arguments::Word;
use super::programs::{self, Operands, Program};
use super::uses::{resolve, run};
use crate::protection::Access::Use;
use crate::search::Search;

pub fn search(search: &mut Search, mut words: &[Word]) {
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
            ("log" | "diff" | "show", _) if lists_only_names(option.text, rest) => {
                let program = Program {
                    operands: Operands::Files(Use),
                    ..programs::of_git(option.text)
                };
                return run(search, &program, rest);
            }
            (subcommand, _) => return run(search, &programs::of_git(subcommand), rest),
        }
    }
}

/// Whether `git log`, `diff` or `show` prints no line of a file.
fn lists_only_names(subcommand: &str, words: &[Word]) -> bool {
    let summarises = |word: &Word| {
        matches!(
            word.text,
            "--stat" | "--numstat" | "--shortstat" | "--name-only" | "--name-status" | "--quiet"
        )
    };
    let is_plain = |word: &Word| match word.text.strip_prefix('-') {
        // `HEAD:file` is printed whatever the options.
        None => !word.text.contains(':'),
        Some(option) => {
            let name = option.split('=').next().unwrap_or(option);
            summarises(word)
                || name.bytes().all(|b| b.is_ascii_digit())
                || matches!(
                    name,
                    "-" | "n"
                        | "-oneline"
                        | "-all"
                        | "-follow"
                        | "-full-history"
                        | "-cached"
                        | "-staged"
                        | "-format"
                        | "-pretty"
                        | "-diff-filter"
                        | "-since"
                        | "-graph"
                )
        }
    };
    words.iter().all(is_plain) && (subcommand == "log" || words.iter().any(summarises))
}
