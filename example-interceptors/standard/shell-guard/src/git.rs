//! The git commands that discard work or rewrite a remote.
//!
//! One that discards only what it names is escalated, since a person can tell at a glance whether
//! that is wanted. Those that only move a branch, such as `rebase` or `branch -f`, pass: its reflog
//! keeps the commits.

mod paths;
mod repositories;

use shell::{Arg, GIT_VALUED, Invocation, Options, Place, Unread};

pub use self::repositories::Repositories;
use crate::hazard::{Hazard, Reason};

const ALL_CHANGES: &str = "discards every uncommitted change, and git keeps no copy";
const NAMED_CHANGES: &str =
    "discards the uncommitted changes in what it names, and git keeps no copy";
const LOST_COMMITS: &str = "removes what git needs to bring back lost commits";

const STASH: &str = "Keep the changes with `git stash`, or ask the user.";
const UNFORCED: &str = "Run it without force, so that git checks that nothing is lost.";
const ASK: &str = "Leave it to the user.";

/// Each `-C` copies the path so far, so after this many the directory counts as unknown.
const MOST_DIRECTORIES: usize = 16;

/// A run of git, split at its subcommand.
struct Git<'a> {
    global: Options<'a>,
    subcommand: &'a str,
    args: &'a [Arg],
    /// Where it runs, after `-C`.
    place: Place,
}

impl<'a> Git<'a> {
    fn of(command: &'a Invocation) -> Option<Self> {
        let (global, subcommand, args) = match command.name.strip_prefix("git")? {
            "" => {
                let (global, rest) = Options::leading(&command.args, GIT_VALUED);
                let (subcommand, args) = rest.split_first()?;
                (global, subcommand.text(), args)
            }
            dashed => (
                Options::default(),
                dashed.strip_prefix('-')?,
                &*command.args,
            ),
        };
        let enter = |place: Place, directory: &Arg| place.at(place.locate(directory));
        let place = match global.values("-C").nth(MOST_DIRECTORIES) {
            None => global.values("-C").fold(command.place.clone(), enter),
            Some(_) => enter(command.place.clone(), &Arg::new("\0")),
        };
        Some(Self {
            global,
            subcommand,
            args,
            place,
        })
    }
}

pub fn judge(command: &Invocation, repositories: &Repositories) -> Option<Hazard> {
    let git = Git::of(command)?;
    if git.subcommand.contains(shell::UNKNOWN) {
        return Some(Unread::Name.into());
    }
    if matches!(git.args.first().map(Arg::text), Some("--help" | "-h")) {
        return None;
    }
    match git.subcommand {
        "push" | "send-pack" => push(&git, repositories),
        _ => discards_files(&git)
            .filter(|_| !repositories.has_scratch_files(&git))
            .or_else(|| discards_history(&git).filter(|_| !repositories.has_scratch_history(&git))),
    }
}

fn push(git: &Git, repositories: &Repositories) -> Option<Hazard> {
    let options = Options::anywhere(git.args, "-o --push-option --repo --receive-pack --exec");
    let has_refspec = |is: fn(&str) -> bool| options.operands.iter().any(|it| is(it.text()));
    let hazard =
        |matched, harm, instead| Hazard::new(Reason::GitRewritesRemote, matched, harm, instead);
    let remote = options.operands.first();
    if options.has("-n --dry-run")
        || remote.is_some_and(|it| repositories.is_scratch_remote(git, it))
    {
        None
    } else if options.has("-f --force") || has_refspec(|it| it.starts_with('+')) {
        Some(hazard(
            "A forced `git push`",
            "can overwrite commits that others have pushed",
            "Use `--force-with-lease`, or push to a new branch.",
        ))
    } else if options.has("--mirror") || options.has("--prune") {
        Some(hazard(
            "`git push` with `--mirror` or `--prune`",
            "deletes every branch on the remote that is not here",
            "Push branches by name.",
        ))
    } else if options.has("-d --delete") || has_refspec(|it| it.len() > 1 && it.starts_with(':')) {
        let hazard = hazard(
            "`git push --delete`",
            "deletes a branch or tag on the remote, for everyone",
            "Leave it there, or ask the user to delete it.",
        );
        Some(hazard.escalated())
    } else {
        None
    }
}

fn discards(matched: &'static str, harm: &'static str, instead: &'static str) -> Hazard {
    Hazard::new(Reason::GitDiscardsWork, matched, harm, instead)
}

/// A hard reset to such a branch is the usual way to take up someone's forced push, so it is
/// escalated. A trunk is seldom rewritten: a reset to it means to throw the local work away.
fn is_remote_topic(revision: &str) -> bool {
    let Some(("origin" | "upstream", branch)) = revision.split_once('/') else {
        return false;
    };
    !["main", "master", "trunk", "develop", "HEAD"].contains(&branch)
        && !branch.contains(['~', '^', '@', shell::UNKNOWN])
}

/// The commands that overwrite or delete files in the working tree.
fn discards_files(git: &Git) -> Option<Hazard> {
    let valued = match git.subcommand {
        "checkout" => "-b -B --orphan --conflict --pathspec-from-file",
        "switch" => "-c -C --create --orphan",
        "restore" => "-s --source --pathspec-from-file",
        "clean" => "-e --exclude",
        _ => "",
    };
    let options = Options::anywhere(git.args, valued);
    let has = |names| options.has(names);
    let operands = options.operands.as_slice();
    let verb = operands.first().map_or("", |it| it.text());
    let (forced, rehearsed) = (has("-f --force"), has("-n --dry-run"));
    let is_wide = |paths: &[&Arg]| paths::take_everything(paths, &git.place);
    let of_paths = |matched, is_wide: bool, instead| {
        let harm = if is_wide { ALL_CHANGES } else { NAMED_CHANGES };
        discards(matched, harm, instead).escalated_if(!is_wide)
    };
    let picks_paths = has("-p --patch --pathspec-from-file");
    Some(match git.subcommand {
        "reset" if has("--hard") => discards(
            "`git reset --hard`",
            ALL_CHANGES,
            "Use `git reset --keep`, which stops if changes would be lost, or `git revert`.",
        )
        .escalated_if(is_remote_topic(verb)),
        // Both sides of a conflict stay in the index. But `.` also resets the files that have none.
        "checkout" | "restore" if has("-2 --ours -3 --theirs") => is_wide(operands).then(|| {
            discards(
                "Taking one side for the whole tree",
                "also discards unstaged changes in files that have no conflict",
                "Name the files, which `git diff --name-only --diff-filter=U` lists.",
            )
            .escalated()
        })?,
        "checkout" => match paths::checked_out(&options) {
            [] if forced => of_paths("`git checkout --force`", true, UNFORCED),
            [] if !picks_paths => return None,
            paths => of_paths("`git checkout` of files", is_wide(paths), STASH),
        },
        "switch" if forced || has("--discard-changes") => {
            of_paths("`git switch --discard-changes`", true, UNFORCED)
        }
        "restore" if has("-W --worktree") || !has("-S --staged") => {
            of_paths("`git restore`", is_wide(operands), STASH)
        }
        "checkout-index" if forced && !has("--prefix") => {
            of_paths("`git checkout-index --force`", has("-a --all"), STASH)
        }
        "read-tree" if has("--reset") && has("-u") && !rehearsed => {
            of_paths("`git read-tree --reset -u`", true, STASH)
        }
        "clean" if (forced || lifts_clean_check(git)) && !rehearsed => discards(
            "`git clean`",
            "deletes untracked files, of which git has no copy",
            "List the files with `git clean -n` and delete those that you made, or use `git stash -u`.",
        )
        .escalated_if(!operands.is_empty() && !is_wide(operands)),
        "rm" if forced && !has("--cached") && !rehearsed => {
            of_paths("`git rm --force`", is_wide(operands), UNFORCED)
        }
        "submodule" if forced && matches!(verb, "deinit" | "update") => {
            let is_wide = operands.len() == 1 || is_wide(&operands[1..]);
            of_paths("`git submodule` with `--force`", is_wide, UNFORCED)
        }
        _ => return None,
    })
}

fn lifts_clean_check(git: &Git) -> bool {
    let lifts = |it: &Arg| it.text().to_lowercase().starts_with("clean.requireforce");
    git.global.values("-c").any(lifts)
}

/// The commands that act on what all working trees of a repository share.
fn discards_history(git: &Git) -> Option<Hazard> {
    let valued = match git.subcommand {
        "stash" => "-m --message",
        "branch" => "-u --sort",
        _ => "",
    };
    let options = Options::anywhere(git.args, valued);
    let has = |names| options.has(names);
    let verb = options.operands.first().map_or("", |it| it.text());
    let (forced, rehearsed) = (has("-f --force"), has("-n --dry-run"));
    let prunes_now = |it: &Arg| matches!(it.text(), "now" | "all");
    let keep_stash = "Leave the stash, or apply it with `git stash pop`.";
    Some(match (git.subcommand, verb) {
        ("worktree", "remove") if forced => {
            discards("`git worktree remove --force`", NAMED_CHANGES, UNFORCED).escalated()
        }
        ("branch", _) if has("-D") || forced && has("-d --delete") => discards(
            "`git branch -D`",
            "deletes a branch even if no other has its commits",
            "Use `git branch -d`, which deletes only a merged branch.",
        )
        .escalated(),
        ("stash", "drop") => {
            discards("`git stash drop`", "discards stashed changes", keep_stash).escalated()
        }
        ("stash", "clear") => discards("`git stash clear`", "discards every stash", keep_stash),
        ("reflog", "expire" | "drop") if !rehearsed => {
            discards("Emptying the reflog", LOST_COMMITS, ASK)
        }
        ("reflog", "delete") if !rehearsed => {
            discards("`git reflog delete`", LOST_COMMITS, ASK).escalated()
        }
        ("update-ref", _) if has("-d") => {
            discards("`git update-ref -d`", "deletes a ref with its reflog", ASK).escalated()
        }
        ("prune", _) if !rehearsed => discards("`git prune`", LOST_COMMITS, ASK),
        ("gc", _) if options.values("--prune").any(prunes_now) => discards(
            "`git gc --prune=now`",
            LOST_COMMITS,
            "Run `git gc` without `--prune`.",
        ),
        ("filter-branch" | "filter-repo", _) if !has("--analyze --dry-run") => discards(
            "`git filter-branch` or `filter-repo`",
            "rewrites the whole history",
            "Try it on a clone in a temp directory, or leave it to the user.",
        ),
        _ => return None,
    })
}
