//! A plugin's project: a directory with a plugin.toml.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::embedded;

/// The most that crates.io allows in a package's name.
const MAX_NAME: usize = 64;

/// Names that a toolchain, an SDK or one of their dependencies already uses.
const TAKEN: [&str; 13] = [
    "all",
    "cmd",
    "core",
    "go",
    "hookcell",
    "hookcell-guest",
    "main",
    "serde",
    "std",
    "test",
    "tool",
    "toolchain",
    "work",
];

pub struct Project {
    pub name: String,
    pub language: String,
    /// Absolute, so that it holds wherever a tool runs.
    pub dir: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    name: String,
    language: String,
}

impl Project {
    /// The file that marks a project.
    pub const MANIFEST: &str = "plugin.toml";

    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(Self::MANIFEST);
        let file = path.display();
        let text = match hookcell_adapters::input::read_toml(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => bail!(
                "{file} does not exist: name a plugin's directory, or start one with `hookcell new`"
            ),
            other => other.with_context(|| format!("cannot read {file}"))?,
        };
        let Manifest { name, language } = toml::from_str(&text).context(file.to_string())?;
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !(1..=MAX_NAME).contains(&name.len()) || !name.chars().all(allowed) {
            bail!("{file}: name: use 1 to {MAX_NAME} ASCII letters, digits, `-` and `_`");
        }
        Ok(Self {
            name,
            language,
            dir: dir.canonicalize()?,
        })
    }

    /// Where `build` leaves the plugin.
    pub fn component(&self) -> PathBuf {
        self.dir.join("dist").join(format!("{}.wasm", self.name))
    }

    pub(super) fn sdk(&self) -> PathBuf {
        self.dir.join("sdk")
    }

    /// `.build/`, for intermediate files. It is made on first use, and git ignores it.
    pub(super) fn scratch(&self) -> Result<PathBuf> {
        let dir = self.dir.join(".build");
        let ignore = dir.join(".gitignore");
        if !ignore.exists() {
            embedded::create(&ignore, "*\n")?;
        }
        Ok(dir)
    }
}

/// A name that cargo, npm and Go all accept, as near as may be to a directory's.
pub(super) fn package_name(directory: &str) -> String {
    let directory = directory.to_ascii_lowercase();
    let words = directory.split(|c: char| !c.is_ascii_alphanumeric());
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let joined = words.join("-");
    if !joined.starts_with(|c: char| c.is_ascii_alphabetic()) || TAKEN.contains(&joined.as_str()) {
        words.insert(0, "plugin");
    }
    let mut name = words.join("-");
    name.truncate(MAX_NAME);
    name.trim_end_matches('-').to_owned()
}

#[cfg(test)]
mod tests {
    use super::package_name;

    #[test]
    fn any_directory_gives_a_valid_package_name() {
        for (directory, name) in [
            ("my-guard", "my-guard"),
            ("My Guard (v2).d", "my-guard-v2-d"),
            ("_a__b_", "a-b"),
            ("10-first", "plugin-10-first"),
            ("守卫", "plugin"),
            ("", "plugin"),
            ("std", "plugin-std"),
            ("Hookcell_Guest", "plugin-hookcell-guest"),
            (&format!("{} b", "a".repeat(63)), &"a".repeat(63)),
        ] {
            assert_eq!(package_name(directory), name);
        }
    }
}
