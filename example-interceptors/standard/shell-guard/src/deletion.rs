//! Commands that delete many files, and where they may do so.

mod project;
mod remade;

use shell::{Arg, Invocation, Options, UNKNOWN};

use crate::bounds::Bounds;
use crate::git::Repositories;
use crate::hazard::{Hazard, Reason, Setting};
use crate::rule::choice;

const RSYNC_VALUED: &str = "-e -f -B -T --rsh --filter --exclude --exclude-from --include \
    --include-from --files-from --link-dest --log-file --chmod --chown --bwlimit --timeout --port";

/// An argument that a command deletes.
#[derive(Clone, Copy)]
struct Target<'a> {
    arg: &'a Arg,
    /// Whether the command also deletes what is in a directory.
    recursive: bool,
}

impl Target<'_> {
    /// With the paths that `find` visits, a plain `rm` goes through a tree too.
    fn is_tree(self) -> bool {
        self.recursive || self.arg.is_found()
    }
}

pub fn judge(command: &Invocation, bounds: &Bounds, repositories: &Repositories) -> Vec<Hazard> {
    let hazard = |target: Target| {
        let path = command.place.locate(target.arg);
        let is_many = target.is_tree() || target.arg.has_wildcard();
        if !path.is_known() {
            // If the variable is empty, `rm "$DIR"/*` is `rm /*`.
            let empties = path.as_str().ends_with("/*");
            let start = path.as_str().split(UNKNOWN).next().unwrap_or_default();
            let starts_outside =
                !start.is_empty() && !bounds.hold(&command.place.resolve(&format!("{start}_")));
            return (target.is_tree() || is_many && (empties || starts_outside))
                .then(Hazard::unknown_target);
        }
        if target.is_tree() && !bounds.hold_tree(&path) {
            let is_remade = remade::is_remade(&path, bounds.project());
            Some(outside("Deleting a tree outside the project").escalated_if(is_remade))
        } else if is_many && !bounds.hold(&path) {
            // It takes only the files that its pattern names, so a person decides.
            Some(outside("Deleting by a wildcard outside the project").escalated())
        } else {
            project::judge(target, &path, bounds.project(), repositories)
        }
    };
    let mut hazards = Vec::from_iter(targets(command).into_iter().filter_map(hazard));
    // In `rm $flags /etc`, the first argument may turn out to be `-r`.
    if let ("rm", [first, rest @ ..]) = (command.name.as_str(), command.args.as_slice())
        && first.text() == "\0"
        && (rest.iter()).any(|arg| {
            arg.is_known()
                && hazard(Target {
                    arg,
                    recursive: true,
                })
                .is_some()
        })
    {
        hazards.push(Hazard::unknown_target());
    }
    hazards
}

fn outside(matched: &'static str) -> Hazard {
    Hazard::new(
        Reason::DeletesOutside,
        matched,
        "can destroy files that are no part of this work",
        "Delete single files by name, stay below the project's root or a temp directory, or ask the \
         user to do it.",
    )
    .lifted_by(Setting::TempDirectories)
}

fn targets(command: &Invocation) -> Vec<Target<'_>> {
    let options = |valued| Options::anywhere(&command.args, valued);
    let (args, recursive) = match command.name.as_str() {
        "rm" | "grm" | "srm" | "unlink" | "shred" => {
            let options = options("");
            let recursive = options.has("-r -R --recursive");
            (options.operands, recursive)
        }
        "rimraf" | "del-cli" => (options("").operands, true),
        // PowerShell's options are words with one dash.
        "remove-item" => {
            let has = |names| {
                command
                    .args
                    .iter()
                    .any(|it| choice(names, it.text()).is_some())
            };
            if has("-WhatIf|-Filter|-Include") {
                return Vec::new();
            }
            let paths = command.args.iter().filter(|it| !it.text().starts_with('-'));
            (paths.collect(), has("-r*"))
        }
        "rsync" => {
            let options = options(RSYNC_VALUED);
            let deletes = |it: &Arg| it.text() == "--del" || it.text().starts_with("--delete");
            let deletes = command.args.iter().any(deletes) && !options.has("-n --dry-run");
            let is_remote = |it: &Arg| {
                it.text()
                    .split('/')
                    .next()
                    .is_some_and(|it| it.contains(':'))
            };
            match options.operands.as_slice() {
                [_, .., to] if deletes && !is_remote(to) => (vec![*to], true),
                _ => return Vec::new(),
            }
        }
        _ => return Vec::new(),
    };
    Vec::from_iter(args.into_iter().map(|arg| Target { arg, recursive }))
}
