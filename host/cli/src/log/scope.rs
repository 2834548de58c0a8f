//! Which of the log's projects the user is in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use hookcell_adapters::gateway;
use hookcell_adapters::history::Entry;

/// The projects whose steps are shown. It displays as the end of a sentence.
pub struct Scope(Option<Project>);

struct Project {
    root: PathBuf,
    /// Its names in the log, and those of projects inside it.
    names: BTreeSet<String>,
}

impl Scope {
    pub fn everywhere() -> Self {
        Self(None)
    }

    /// In a repository, the projects at or below its root. Elsewhere, the nearest of `logged` that
    /// holds the working directory.
    pub fn here(logged: &BTreeSet<String>) -> io::Result<Self> {
        let cwd = std::env::current_dir()?;
        let resolved = |name: &String| {
            Path::new(name)
                .canonicalize()
                .unwrap_or_else(|_| name.into())
        };
        let logged = Vec::from_iter(logged.iter().map(|name| (name, resolved(name))));
        // A home that is under version control is not one project.
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let holds_home = |place: &Path| home.as_ref().is_some_and(|home| home.starts_with(place));
        let repository = cwd.ancestors().find(|place| place.join(".git").exists());
        let repository = repository.filter(|root| !holds_home(root));
        let nearest = || {
            cwd.ancestors()
                .find(|place| logged.iter().any(|(_, path)| path == place))
        };
        let root = repository.or_else(nearest).unwrap_or(&cwd).to_owned();
        let is_inside =
            |path: &Path| path == root || repository.is_some_and(|root| is_part_of(path, root));
        let inside = logged.iter().filter(|(_, path)| is_inside(path));
        let names = inside.map(|(name, _)| (*name).clone()).collect();
        Ok(Self(Some(Project { root, names })))
    }

    /// The gateway is seldom told of a project, so its steps without one are shown in all.
    pub fn holds(&self, entry: &Entry) -> bool {
        self.0.as_ref().is_none_or(|here| match &entry.project {
            Some(name) => here.names.contains(name),
            None => entry.framework.as_deref() == Some(gateway::AGENT),
        })
    }
}

/// A submodule or a worktree inside a repository is part of it. A clone that lies there is not.
fn is_part_of(path: &Path, repository: &Path) -> bool {
    let mut between = path.ancestors().take_while(|place| *place != repository);
    path.starts_with(repository) && !between.any(|place| place.join(".git").is_dir())
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(project) => write!(f, "in {}", project.root.display()),
            None => f.write_str("in any project"),
        }
    }
}
