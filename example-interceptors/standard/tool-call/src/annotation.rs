//! `extensions.hookcell.tool`, as docs/tools.md describes it.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub command: Option<String>,
    pub commands: Vec<String>,
    pub arguments: Option<String>,
    pub workdir: Option<String>,
    pub command_missing: bool,
    pub files: Vec<File>,
    pub globs: Vec<Glob>,
    pub incomplete: bool,
}

/// A path in the call's arguments.
#[derive(Deserialize)]
pub struct File {
    /// As written. It may be a `file:` URL.
    pub path: String,
    /// A pointer to the argument that holds it, which may be a patch.
    #[serde(default)]
    pub at: String,
    /// Whether the call reads it or changes it.
    pub access: FileAccess,
    /// The access is also to everything below it.
    #[serde(default)]
    pub recursive: bool,
    /// The call shows names and attributes, and no content.
    #[serde(default)]
    pub names_only: bool,
    /// It is not known what the tool does, so it may only read.
    #[serde(default)]
    pub uncertain: bool,
}

/// Whether a call reads a file or changes it.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileAccess {
    /// It leaves the file as it is.
    Read,
    /// Any other word counts as this too.
    #[serde(other)]
    Write,
}

/// A pattern for the files that the call reads.
#[derive(Deserialize)]
pub struct Glob {
    /// As written.
    pub pattern: String,
    /// What the pattern counts from.
    pub directory: String,
}
