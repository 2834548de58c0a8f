//! The project and the temp directories, which are where an agent may delete.

use serde::Deserialize;
use setting::text;
use shell::{Path, Place};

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

/// An entry of the `temp_directories` setting.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Directory(String);

impl TryFrom<String> for Directory {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text::with_tilde(&text::cleaned(&text)).into_owned();
        // What lies below it is what `/*` adds.
        let directory = text.trim_end_matches("/**").trim_end_matches("/*");
        if directory.contains(['*', '?', '$']) {
            Err(format!(
                "`{text}` must be one directory, without a wildcard or a variable"
            ))
        } else if directory.starts_with('/') || directory.starts_with("~/") {
            Ok(Self(directory.into()))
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

    pub fn project(&self) -> &Path {
        self.agent.project()
    }

    /// Whether all that lies below the path is in the project or a temp directory.
    pub fn hold_tree(&self, path: &Path) -> bool {
        // To delete `dir/*` is as good as to delete `dir`.
        let emptied = path.as_str().strip_suffix("/*").unwrap_or(path.as_str());
        let is_above_project = (self.project().below(emptied)).is_some_and(|it| !it.is_empty());
        self.agent.home().below(emptied).is_none() && !is_above_project && self.hold(path)
    }

    /// Whether the path itself is in the project or a temp directory.
    pub fn hold(&self, path: &Path) -> bool {
        let project = self.project().as_str();
        let is_system = project == "/"
            && (path.as_str().starts_with("/*")
                || SYSTEM.iter().any(|it| path.below(it).is_some()));
        path.below(project).is_some() && !is_system || self.is_temp(path)
    }

    /// Whether the path is in a temp directory, and neither in the project nor above it.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let project = self.project();
        path.is_known()
            && self.is_temp(path)
            && (path.below(project.as_str()).is_none() || project.as_str() == "/")
            && project.below(path.as_str()).is_none()
    }

    fn is_temp(&self, path: &Path) -> bool {
        let home = self.agent.home();
        let is_in = |directory: &Path| path.below(directory.as_str()).is_some();
        self.temp.iter().any(|temp| {
            let is_in_a_home_there = is_in(home) && home.below(temp.as_str()).is_some();
            path != temp && is_in(temp) && !is_in_a_home_there
        })
    }
}
