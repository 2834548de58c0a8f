//! Tells scratch repositories, which hold nobody's work, from the user's.

use shell::{Arg, Invocation, Options, Path};

use super::Git;
use crate::bounds::Bounds;

/// More than one command makes, and few enough to search for each later one.
const MOST_NOTED: usize = 64;

const CREATE_VALUED: &str = "-b -B -c -j -o -u --branch --config --depth --filter --initial-branch \
    --jobs --object-format --origin --reason --reference-if-able --separate-git-dir --template";

/// What is known of the repositories, from the commands so far.
pub struct Repositories<'a> {
    bounds: &'a Bounds<'a>,
    /// Those that this call has made below the project's root.
    made: Vec<Path>,
    /// Working trees that this call has added to a repository of the user's.
    linked: Vec<Path>,
    /// Whether the environment may point git away from the directory that it runs in.
    redirected: bool,
}

impl<'a> Repositories<'a> {
    pub fn new(bounds: &'a Bounds<'a>, exports: &[(String, Arg)]) -> Self {
        let redirects = |name: &str| matches!(name, "GIT_DIR" | "GIT_WORK_TREE" | "GIT_COMMON_DIR");
        Self {
            bounds,
            made: Vec::new(),
            linked: Vec::new(),
            redirected: exports.iter().any(|(name, _)| redirects(name)),
        }
    }

    /// Remembers the repository or working tree that a command makes.
    pub fn note(&mut self, command: &Invocation) {
        let Some(git) = Git::of(command) else { return };
        let options = Options::anywhere(git.args, CREATE_VALUED);
        let made = match (git.subcommand, options.operands.as_slice()) {
            ("init", []) => git.place.cwd().clone(),
            ("init", [directory]) | ("clone", [_, directory]) => git.place.locate(directory),
            ("clone", [url]) => {
                let name = url.text().trim_end_matches('/').rsplit(['/', ':']).next();
                let name = name.unwrap_or_default().trim_end_matches(".git");
                git.place.locate(&url.with_text(name))
            }
            ("worktree", [verb, directory, ..]) if verb.text() == "add" => {
                if self.linked.len() < MOST_NOTED && !self.has_scratch_history(&git) {
                    self.linked.push(git.place.locate(directory));
                }
                return;
            }
            _ => return,
        };
        let below_root = made.below(self.bounds.project().as_str());
        if made.is_known()
            && below_root.is_some_and(|it| !it.is_empty())
            && self.made.len() < MOST_NOTED
        {
            self.made.push(made);
        }
    }

    /// Whether the path lies in a temp directory, or in a repository that this call has made.
    pub fn is_scratch(&self, path: &Path) -> bool {
        self.bounds.is_scratch(path) || path.is_known() && is_in_any(path, &self.made)
    }

    pub(super) fn has_scratch_files(&self, git: &Git) -> bool {
        let mut named = git.global.values("--git-dir --work-tree");
        !self.redirected
            && self.is_scratch(git.place.cwd())
            && named.all(|it| self.is_scratch(&git.place.locate(it)))
    }

    pub(super) fn has_scratch_history(&self, git: &Git) -> bool {
        self.has_scratch_files(git) && !is_in_any(git.place.cwd(), &self.linked)
    }

    /// A remote's name may stand for any server, so only a path counts.
    pub(super) fn is_scratch_remote(&self, git: &Git, remote: &Arg) -> bool {
        let path = remote.text().trim_start_matches("file://");
        (path.starts_with('/') || path.starts_with("./") || path.starts_with("../"))
            && self.is_scratch(&git.place.resolve(path))
    }
}

fn is_in_any(path: &Path, directories: &[Path]) -> bool {
    (directories.iter()).any(|it| path.below(it.as_str()).is_some())
}
