//! The paths that a git command is given.

use shell::{Arg, Options, Place};

/// `git checkout NAME` takes a branch or a file, and only the name can tell which.
const FILE_ENDINGS: &str = "bash c cc cfg cjs conf cpp cs css csv dart ex exs go gradle h hpp hs \
    htm html ini ipynb java js json jsx kt lock lua md mjs mod php pl png proto py rb rs rst scala \
    scss sh sql sum svelte svg swift tf toml ts tsx txt vue wit xml yaml yml zig";
const FILE_NAMES: &str = "Dockerfile Gemfile justfile LICENSE Makefile README";

/// The operands of `git checkout` that are paths, and no branch or commit.
pub fn checked_out<'a>(options: &'a Options) -> &'a [&'a Arg] {
    match (options.separator, options.operands.as_slice()) {
        (Some(before), operands) => &operands[before..],
        _ if options.has("-b -B --orphan -d --detach -t --track") => &[],
        (None, operands @ [first, ..]) if names_file(first.text()) => operands,
        (None, operands) => operands.get(1..).unwrap_or_default(),
    }
}

/// Whether the paths take in the whole working directory or more, as `.`, `*` and `:/` do.
pub fn take_everything(paths: &[&Arg], place: &Place) -> bool {
    let excludes = |it: &&Arg| {
        [":!", ":^", ":(exclude"]
            .iter()
            .any(|mark| it.text().starts_with(mark))
    };
    let is_wide = |path: &&Arg| {
        let text = match path.text().strip_prefix(':') {
            Some(magic) => magic.split_once(')').map_or(magic, |it| it.1),
            None => path.text(),
        };
        let start = place.locate(&path.with_text(text.trim_end_matches('*')));
        text.chars().all(|c| matches!(c, '.' | '/' | '*'))
            || path.is_known() && place.project().below(start.as_str()).is_some()
    };
    // With nothing but exclusions, git takes all the rest.
    !paths.is_empty() && paths.iter().all(excludes) || paths.iter().any(is_wide)
}

fn names_file(name: &str) -> bool {
    // What git-check-ref-format refuses in a branch.
    let is_no_branch = name.starts_with(['/', ':'])
        || name.ends_with('/')
        || name.contains(['*', '?', '['])
        || name.split('/').any(|part| part.starts_with('.'));
    let last = name.rsplit('/').next().unwrap_or_default();
    let (known, part) = match last.rsplit_once('.') {
        Some((_, ending)) => (FILE_ENDINGS, ending),
        None => (FILE_NAMES, last),
    };
    is_no_branch || known.split(' ').any(|it| it == part)
}
