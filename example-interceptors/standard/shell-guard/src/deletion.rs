//! Recursive deletion, and where it may happen.

use serde::Deserialize;
use shell::{Arg, Invocation, Options, Path, Place};

use crate::hazard::Hazard;

/// On macOS, `/tmp` and `/var` are links into `/private`, and `$TMPDIR` lies in `/var/folders`.
const TEMP: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/var/folders",
    "/private/tmp",
    "/private/var/tmp",
    "/private/var/folders",
];

/// No part of the project, even for an agent that works in `/`.
#[rustfmt::skip]
const SYSTEM: [&str; 14] = [
    "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/opt", "/root", "/sbin", "/usr",
    "/var", "/System", "/Users",
];

const RSYNC_VALUED: &str = "-e -f -B -T --rsh --filter --exclude --exclude-from --include \
    --include-from --files-from --link-dest --log-file --chmod --chown --bwlimit --timeout --port";

/// An entry of the `temp_directories` setting.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Directory(String);

impl TryFrom<String> for Directory {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.starts_with('/') || text.starts_with("~/") {
            Ok(Self(text))
        } else {
            Err(format!("`{text}` must start with `/` or `~/`"))
        }
    }
}

/// Where an agent may delete trees.
pub struct Bounds<'a> {
    agent: &'a Place,
    temp: Vec<Path>,
}

impl<'a> Bounds<'a> {
    pub fn new(agent: &'a Place, more: &[Directory]) -> Self {
        let temp = TEMP.into_iter().chain(more.iter().map(|it| it.0.as_str()));
        let temp = temp.map(|it| agent.resolve(it)).collect();
        Self { agent, temp }
    }

    fn hold(&self, path: &Path) -> bool {
        let (project, home) = (self.agent.project(), self.agent.home());
        let is_in = |directory: &Path| path.below(directory.as_str()).is_some();
        // To delete `dir/*` is as good as to delete `dir`.
        let emptied = path.as_str().strip_suffix("/*").unwrap_or(path.as_str());
        if home.below(emptied).is_some() || project.below(emptied).is_some_and(|it| !it.is_empty())
        {
            return false;
        }
        let is_temp = |temp: &Path| {
            let is_in_a_home_there = is_in(home) && home.below(temp.as_str()).is_some();
            path != temp && is_in(temp) && !is_in_a_home_there
        };
        let is_system = project.as_str() == "/"
            && (path.as_str().starts_with("/*")
                || SYSTEM.iter().any(|it| path.below(it).is_some()));
        is_in(project) && !is_system || self.temp.iter().any(is_temp)
    }
}

pub fn judge(command: &Invocation, bounds: &Bounds) -> Option<Hazard<'static>> {
    let hazard = |target: &Arg| match command.place.locate(target) {
        path if !path.is_known() => Some(Hazard::UnknownTarget),
        path => (!bounds.hold(&path)).then_some(Hazard::DeletesOutside),
    };
    Hazard::gravest(trees(command).into_iter().filter_map(hazard)).or_else(|| {
        // In `rm $flags /etc`, the first argument may turn out to be `-r`.
        let (first, rest) = command.args.split_first()?;
        let is_outside = |it| matches!(hazard(it), Some(Hazard::DeletesOutside));
        (command.name == "rm" && first.text() == "\0" && rest.iter().any(is_outside))
            .then_some(Hazard::UnknownTarget)
    })
}

/// The arguments below which the command deletes.
fn trees(command: &Invocation) -> Vec<&Arg> {
    let options = |valued| Options::anywhere(&command.args, valued);
    match command.name.as_str() {
        "rm" | "grm" | "srm" | "unlink" | "shred" => {
            let mut options = options("");
            let recursive = options.has("-r -R --recursive");
            // With the paths that `find` visits, a plain `rm` goes through a tree too.
            options.operands.retain(|it| recursive || it.is_found());
            options.operands
        }
        "rimraf" => options("").operands,
        "rsync" => {
            let options = options(RSYNC_VALUED);
            let deletes = command
                .args
                .iter()
                .any(|it| it.text() == "--del" || it.text().starts_with("--delete"));
            let is_remote = |it: &Arg| {
                it.text()
                    .split('/')
                    .next()
                    .is_some_and(|it| it.contains(':'))
            };
            match options.operands.as_slice() {
                [_, .., to] if deletes && !options.has("-n --dry-run") && !is_remote(to) => {
                    vec![to]
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}
