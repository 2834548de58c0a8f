//! Resolving paths from their text alone. Symbolic links are not followed.

use std::rc::Rc;

use crate::{Arg, UNKNOWN};

/// A path without `.`, `..` or doubled slashes. It starts with `/`, or else with what stands for a
/// directory that is not known: `~+` for the agent's, `~` or `~name` for a home, or text that holds
/// [`UNKNOWN`]. Only after those can `..` remain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(Rc<str>);

impl Path {
    fn new(text: &str) -> Self {
        let mut parts = text.split('/');
        let mut kept = vec![parts.next().unwrap_or_default()];
        for part in parts {
            match (part, kept.as_slice()) {
                ("" | ".", _) | ("..", [""]) => {}
                ("..", [_, .., last]) if *last != ".." && !last.contains(UNKNOWN) => {
                    kept.pop();
                }
                _ => kept.push(part),
            }
        }
        if kept == [""] {
            kept.push("");
        }
        Self(kept.join("/").into())
    }

    fn absolute(text: Option<&str>) -> Option<Self> {
        text.filter(|it| it.starts_with('/')).map(Self::new)
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether no part is known only at run time.
    pub fn is_known(&self) -> bool {
        !self.0.contains(UNKNOWN)
    }

    /// The rest of the path, if it is `directory` (then `""`) or lies below it.
    pub fn below(&self, directory: &str) -> Option<&str> {
        let rest = self.0.strip_prefix(directory.trim_end_matches('/'))?;
        let rest = rest.strip_prefix('/').or(rest.is_empty().then_some(""))?;
        (rest.split('/').next() != Some("..")).then_some(rest)
    }
}

/// A working directory, a home directory and the root of the project.
#[derive(Clone, Debug)]
pub struct Place {
    cwd: Path,
    home: Path,
    project: Path,
}

impl Place {
    /// A directory that is absent or not absolute counts as not known. The project is `cwd`.
    pub fn new(cwd: Option<&str>, home: Option<&str>) -> Self {
        let cwd = Path::absolute(cwd).unwrap_or_else(|| Path::new("~+"));
        Self {
            home: Path::absolute(home).unwrap_or_else(|| Path::new("~")),
            project: cwd.clone(),
            cwd,
        }
    }

    /// The same place, in the project with this root, if it is given and absolute.
    #[must_use]
    pub fn in_project(self, root: Option<&str>) -> Self {
        let project = Path::absolute(root).unwrap_or(self.project);
        Self { project, ..self }
    }

    /// The root of the project, which no `cd` moves.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The working directory.
    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The home directory.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The same home and project, with another working directory.
    #[must_use]
    pub fn at(&self, cwd: Path) -> Self {
        Self {
            cwd,
            ..self.clone()
        }
    }

    /// Resolves text that no shell has expanded, such as a file tool's path or a setting. It may
    /// start with `~`, `$HOME` or `$PWD`.
    pub fn resolve(&self, text: &str) -> Path {
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        let base = match first {
            "~" | "$HOME" | "${HOME}" => self.home.as_str(),
            "$PWD" | "${PWD}" => self.cwd.as_str(),
            _ if text.starts_with(['/', '~', UNKNOWN]) => first,
            _ => return self.join(text),
        };
        Path::new(&format!("{base}/{rest}"))
    }

    /// Resolves an argument of a command.
    pub fn locate(&self, arg: &Arg) -> Path {
        if arg.plain_tilde || arg.text().starts_with('$') {
            self.join(arg.text())
        } else {
            self.resolve(arg.text())
        }
    }

    fn join(&self, relative: &str) -> Path {
        Path::new(&format!("{}/{relative}", self.cwd.0))
    }
}
