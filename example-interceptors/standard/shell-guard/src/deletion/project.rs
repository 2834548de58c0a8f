//! What may not be deleted even in the project: all of it, and the history in `.git`.

use glob::{MatchOptions, Pattern};
use shell::{Filter, Path};

use super::Target;
use crate::git::Repositories;
use crate::hazard::{Hazard, Reason};

/// The entries of `.git` without which commits are lost. Locks, hooks and the index can be made again.
const HISTORY: [&str; 7] = [
    "objects",
    "refs",
    "packed-refs",
    "HEAD",
    "logs",
    "modules",
    "reftable",
];

/// Directories that tools fill, where a `.git` belongs to a dependency.
const DEPENDENCY_DIRECTORIES: [&str; 6] =
    ["node_modules", "vendor", "target", "build", "dist", ".venv"];

/// The longest name that file systems take.
const LONGEST_NAME: usize = 255;

pub fn judge(
    target: Target,
    path: &Path,
    project: &Path,
    repositories: &Repositories,
) -> Option<Hazard> {
    let (is_found, filter) = (target.arg.is_found(), target.arg.filter());
    let mut parts = path.as_str().split('/').filter(|it| !it.is_empty());
    // A glob in a temp directory can reach a project that lies there, as `/tmp/sh*` does.
    for name in project.as_str().split('/').filter(|it| !it.is_empty()) {
        match parts.next() {
            Some(part) if part == name => {}
            Some(part) if *filter == Filter::None && target.is_tree() && matches(part, name) => {}
            None if target.is_tree() => {}
            _ => return None,
        }
    }
    let parts = Vec::from_iter(parts);
    // To delete `dir/*` or `dir/**/*` is as good as to delete `dir`.
    let named = &parts[..parts
        .iter()
        .rposition(|it| !is_everything(it))
        .map_or(0, |at| at + 1)];
    let hazard = match filter {
        Filter::Other => return None,
        Filter::Names(globs) => {
            let is_repository = |glob: &str| {
                let name = glob
                    .trim_end_matches(['*', '/'])
                    .rsplit('/')
                    .next()
                    .unwrap_or_default();
                name.trim_start_matches('*') == ".git"
                    && (target.recursive || !glob.ends_with("t*"))
                    || target.recursive && glob == ".*"
            };
            let is_generated = named.iter().any(|it| DEPENDENCY_DIRECTORIES.contains(it));
            (!is_generated && globs.iter().any(|it| is_repository(it))).then(repository)?
        }
        Filter::None if named.is_empty() && is_found => Hazard::new(
            Reason::DeletesProject,
            "A search that deletes with no filter",
            "takes every file of the project that it reaches",
            "Put a test such as `-name` before the action, or start in a directory below the root.",
        ),
        Filter::None if named.is_empty() && (target.recursive || !parts.is_empty()) => Hazard::new(
            Reason::DeletesProject,
            "Deleting the project's root, or everything in it,",
            "destroys all work that has no copy elsewhere",
            "Name the files or directories to delete, or ask the user to do it.",
        )
        .escalated_if(!target.recursive),
        Filter::None => {
            let may_match = |part: &str| {
                part == ".git" || target.is_tree() && part.starts_with('.') && matches(part, ".git")
            };
            let at = named
                .iter()
                .position(|it| may_match(&it.to_ascii_lowercase()))?;
            let (above, below) = (&named[..at], &named[at + 1..]);
            // Below the root, `.*` is how a build directory is emptied.
            let is_other = at > 0
                && (named[at] != ".git"
                    || above.iter().any(|it| DEPENDENCY_DIRECTORIES.contains(it))
                    || repositories.is_scratch(path));
            (!is_other && holds_history(below))
                .then(repository)?
                .escalated_if(at > 0)
        }
    };
    // A script between the search and the deletion may pick among the paths, so a person decides.
    Some(if is_found { hazard.escalated() } else { hazard })
}

fn repository() -> Hazard {
    Hazard::new(
        Reason::DeletesRepository,
        "Deleting `.git`, or the history in it,",
        "destroys every commit, branch and stash that was not pushed",
        "Start a new history with `git switch --orphan`, move the directory aside, or ask the user.",
    )
}

/// Whether this path below `.git` is, or holds, commits or the names of branches.
pub fn holds_history(parts: &[&str]) -> bool {
    match parts {
        [] => true,
        [.., last] if last.ends_with(".lock") || last.starts_with("tmp_") => false,
        [entry] => HISTORY.iter().any(|it| matches(entry, it)),
        ["objects", ..] | ["refs", "heads" | "tags" | "stash"] => true,
        _ => false,
    }
}

/// Whether the glob picks names by nothing but their length or a dot, as `*` and `*.*` do.
fn is_everything(glob: &str) -> bool {
    glob.contains('*')
        && !glob.starts_with('.')
        && glob.chars().all(|c| matches!(c, '*' | '?' | '.'))
}

/// Case is ignored, as on macOS.
fn matches(glob: &str, name: &str) -> bool {
    let options = MatchOptions {
        case_sensitive: false,
        ..MatchOptions::new()
    };
    glob.len() <= LONGEST_NAME
        && Pattern::new(&glob.replace("**", "*").replace("[^", "[!"))
            .is_ok_and(|it| it.matches_with(name, options))
}
