//! The git commands that discard work or rewrite a remote.
//!
//! Those that only move a branch, such as `rebase` or `branch -f`, pass: its reflog keeps the commits.

use shell::{Arg, GIT_VALUED, Invocation, Options};

use crate::hazard::Hazard;

const STASH: &str = "Keep the changes with `git stash`, or ask the user.";
const UNFORCED: &str = "Run it without force, so that git checks that nothing is lost.";
const ASK: &str = "Leave it to the user.";

/// `git checkout NAME` takes a branch or a file, and only the name can tell which.
const FILE_ENDINGS: &str = "bash c cc cfg cjs conf cpp cs css csv dart ex exs go gradle h hpp hs \
    htm html ini ipynb java js json jsx kt lock lua md mjs mod php pl png proto py rb rs rst scala \
    scss sh sql sum svelte svg swift tf toml ts tsx txt vue wit xml yaml yml zig";
const FILE_NAMES: &str = "Dockerfile Gemfile justfile LICENSE Makefile README";

pub fn judge(command: &Invocation) -> Option<Hazard<'static>> {
    let (global, subcommand, args) = match command.name.strip_prefix("git")? {
        "" => {
            let (global, rest) = Options::leading(&command.args, GIT_VALUED);
            let (subcommand, args) = rest.split_first()?;
            if !subcommand.is_known() {
                return Some(Hazard::UnknownName);
            }
            (global, subcommand.text(), args)
        }
        dashed => (
            Options::default(),
            dashed.strip_prefix('-')?,
            &*command.args,
        ),
    };
    if matches!(args.first().map(Arg::text), Some("--help" | "-h")) {
        return None;
    }
    match subcommand {
        "push" | "send-pack" => push(args).map(Hazard::RewritesRemote),
        _ => discards(subcommand, args, &global).map(Hazard::DiscardsWork),
    }
}

fn push(args: &[Arg]) -> Option<&'static str> {
    let options = Options::anywhere(args, "-o --push-option --repo --receive-pack --exec");
    let has_refspec = |is: fn(&str) -> bool| options.operands.iter().any(|it| is(it.text()));
    if options.has("-n --dry-run") {
        None
    } else if options.has("-f --force") || has_refspec(|it| it.starts_with('+')) {
        Some("Use `--force-with-lease`, or push to a new branch.")
    } else {
        let deletes = ["-d --delete", "--mirror", "--prune"].map(|it| options.has(it));
        (deletes.contains(&true) || has_refspec(|it| it.len() > 1 && it.starts_with(':')))
            .then_some("Push branches by name, and leave deleting them to the user.")
    }
}

fn discards(subcommand: &str, args: &[Arg], global: &Options) -> Option<&'static str> {
    let valued = match subcommand {
        "checkout" => "-b -B --orphan --conflict --pathspec-from-file",
        "switch" => "-c -C --create --orphan",
        "restore" => "-s --source",
        "clean" => "-e --exclude",
        "stash" => "-m --message",
        "branch" => "-u --sort",
        _ => "",
    };
    let options = Options::anywhere(args, valued);
    let has = |names| options.has(names);
    let verb = options.operands.first().map_or("", |it| it.text());
    let (forced, rehearsed) = (has("-f --force"), has("-n --dry-run"));
    let (discards, advice) = match subcommand {
        "reset" => (
            has("--hard"),
            "Use `git stash`, `git reset --keep` or `git revert`, or ask the user.",
        ),
        "checkout" => (
            forced || checks_out_files(&options),
            "Keep the changes with `git stash`, change branches with `git switch`, or ask the user.",
        ),
        "switch" => (forced || has("--discard-changes"), STASH),
        "restore" => (has("-W --worktree") || !has("-S --staged"), STASH),
        "checkout-index" => (forced && !has("--prefix"), STASH),
        "read-tree" => (has("--reset") && has("-u") && !rehearsed, STASH),
        "clean" => {
            let lifts_check = |it: &Arg| it.text().to_lowercase().starts_with("clean.requireforce");
            (
                (forced || global.values("-c").any(lifts_check)) && !rehearsed,
                "List the files with `git clean -n` and delete those that you made, or use `git stash -u`.",
            )
        }
        "rm" => (forced && !has("--cached") && !rehearsed, UNFORCED),
        "worktree" => (forced && verb == "remove", UNFORCED),
        "submodule" => (forced && matches!(verb, "deinit" | "update"), UNFORCED),
        "branch" => (
            has("-D") || forced && has("-d --delete"),
            "Use `git branch -d`, which deletes only a merged branch.",
        ),
        "stash" => (
            matches!(verb, "drop" | "clear"),
            "Leave the stash, or apply it with `git stash pop`.",
        ),
        "reflog" => (
            matches!(verb, "expire" | "delete" | "drop") && !rehearsed,
            ASK,
        ),
        "update-ref" => (has("-d"), ASK),
        "prune" => (!rehearsed, ASK),
        "gc" => (
            (options.values("--prune")).any(|it| matches!(it.text(), "now" | "all")),
            "Run `git gc` without `--prune`.",
        ),
        "filter-branch" | "filter-repo" => (!has("--analyze --dry-run"), ASK),
        _ => return None,
    };
    discards.then_some(advice)
}

fn checks_out_files(options: &Options) -> bool {
    if options.has("-p --patch -2 --ours -3 --theirs --pathspec-from-file") {
        return true;
    }
    match (options.separator, options.operands.as_slice()) {
        (Some(before), operands) => operands.len() > before,
        _ if options.has("-b -B --orphan -d --detach -t --track") => false,
        (None, []) => false,
        (None, [only]) => names_file(only.text()),
        (None, _) => true,
    }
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
