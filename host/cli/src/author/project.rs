//! A plugin's project: a directory with a plugin.toml.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hookcell::Metadata;
use hookcell_adapters::cases::Subject;
use serde::Deserialize;
use serde_json::Value;

use super::embedded;
use crate::settings_schema;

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
    /// What `build` writes into the component.
    pub metadata: Metadata,
    /// Absolute, so that it holds wherever a tool runs.
    pub dir: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    name: String,
    language: String,
    description: Option<String>,
    version: Option<String>,
    license: Option<String>,
    /// A JSON Schema, or the path of a JSON file that holds one.
    settings_schema: Option<Value>,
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
        let manifest: Manifest = toml::from_str(&text).context(file.to_string())?;
        let (name, language) = (manifest.name, manifest.language);
        let schema = manifest
            .settings_schema
            .map(|given| read_schema(dir, given));
        let mut metadata = Metadata::default();
        metadata.settings_schema =
            (schema.transpose()).context(format!("{file}: settings_schema"))?;
        metadata.description = manifest.description.map(|text| on_one_line(&text));
        (metadata.version, metadata.license) = (manifest.version, manifest.license);
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !(1..=MAX_NAME).contains(&name.len()) || !name.chars().all(allowed) {
            bail!("{file}: name: use 1 to {MAX_NAME} ASCII letters, digits, `-` and `_`");
        }
        Ok(Self {
            name,
            language,
            metadata,
            dir: dir.canonicalize()?,
        })
    }

    /// Where `build` leaves the plugin.
    pub fn component(&self) -> PathBuf {
        self.dir.join("dist").join(format!("{}.wasm", self.name))
    }

    /// The built plugin as the subject of the cases in `file`, whose top-level keys are `table`.
    pub fn subject(&self, file: &Path, mut table: toml::Table) -> Subject {
        let source = self.component().to_string_lossy().into_owned();
        table.insert("name".into(), self.name.clone().into());
        table.insert("source".into(), source.into());
        let file = file.to_owned();
        Subject::Plugin { file, table }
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

fn read_schema(dir: &Path, given: Value) -> Result<Value> {
    let schema = match given {
        Value::String(file) => {
            // This reads any text, in the encodings that editors save.
            let text = hookcell_adapters::input::read_toml(&dir.join(&file));
            let text = text.with_context(|| format!("cannot read {file}"))?;
            serde_json::from_str(text.trim_start_matches('\u{feff}')).context(file)?
        }
        schema => schema,
    };
    settings_schema::compile(&schema)?;
    Ok(schema)
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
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
