//! The value of `extensions.hookcell.tool`. docs/tools.md describes each member.

use std::collections::HashSet;
use std::ops::Not;
use std::sync::LazyLock;

use hookcell_core::Json;
use serde::Serialize;

use super::argument::{ARGUMENTS, Argument};
use super::patch;

/// Each list item repeats the keys that lead to it, so without a limit a call with one long key and
/// many paths would give an annotation of quadratic size. This holds some 30,000 ordinary paths.
const MAX_BYTES: usize = 4 << 20;

/// What a list item takes apart from its texts, roughly.
const ITEM_BYTES: usize = 48;

/// What a call does to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It shows names and attributes, and no content.
    List,
    Read,
    ReadTree,
    Write,
    WriteTree,
    Unknown,
}

#[derive(Default, PartialEq, Serialize)]
pub struct Annotation {
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "has_at_most_one")]
    commands: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workdir: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub command_missing: bool,
    files: Vec<File>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    globs: Vec<Glob>,
    #[serde(skip_serializing_if = "Not::not")]
    incomplete: bool,
    /// Tells this from an annotation that came with the context.
    derived: bool,
    #[serde(skip)]
    bytes: usize,
}

#[derive(PartialEq, Serialize)]
struct File {
    path: String,
    access: &'static str,
    at: String,
    #[serde(skip_serializing_if = "Not::not")]
    recursive: bool,
    #[serde(skip_serializing_if = "Not::not")]
    names_only: bool,
    #[serde(skip_serializing_if = "Not::not")]
    uncertain: bool,
}

#[derive(PartialEq, Serialize)]
struct Glob {
    pattern: String,
    directory: String,
    at: String,
}

fn has_at_most_one(commands: &[String]) -> bool {
    commands.len() <= 1
}

impl Annotation {
    pub fn has_command(&self) -> bool {
        self.command.is_some()
    }

    pub fn is_empty(&self) -> bool {
        !(self.has_command() || self.command_missing || self.incomplete)
            && self.files.is_empty()
            && self.globs.is_empty()
    }

    /// Adds a script, or a program with its arguments as a list.
    pub fn add_command(&mut self, command: &Argument<'_>) {
        if let Some(at) = self.reserve(command, 0) {
            self.command.get_or_insert_with(|| at.clone());
            self.commands.push(at);
        }
    }

    /// Adds a script, or each script of a list.
    pub fn add_scripts(&mut self, scripts: &Argument<'_>) {
        if scripts.is_list() {
            scripts.items().for_each(|item| self.add_command(&item));
        } else {
            self.add_command(scripts);
        }
    }

    /// Adds the path that a string holds.
    pub fn add_path(&mut self, string: &Argument<'_>, effect: Effect) {
        if let Some(path) = string.value.as_str() {
            self.add_file(&path, string, effect);
        }
    }

    /// Adds the files that the patch in a string changes.
    pub fn add_patch(&mut self, string: &Argument<'_>) {
        for path in patch::files(&string.value.as_str().unwrap_or_default()) {
            self.add_file(path, string, Effect::Write);
        }
    }

    /// Adds a pattern for files that are read below `directory`.
    pub fn add_glob(&mut self, string: &Argument<'_>, directory: &str) {
        // A pattern with `!` before it leaves files out.
        if let Some(pattern) = string.value.as_str().filter(|it| !it.starts_with('!'))
            && let Some(at) = self.reserve(string, pattern.len() + directory.len())
        {
            self.globs.push(Glob {
                pattern: pattern.into_owned(),
                directory: directory.to_owned(),
                at,
            });
        }
    }

    fn add_file(&mut self, path: &str, holder: &Argument<'_>, effect: Effect) {
        if let Some(at) = self.reserve(holder, path.len()) {
            self.files.push(File {
                path: path.to_owned(),
                access: match effect {
                    Effect::List | Effect::Read | Effect::ReadTree => "read",
                    Effect::Write | Effect::WriteTree | Effect::Unknown => "write",
                },
                at,
                recursive: matches!(effect, Effect::ReadTree | Effect::WriteTree),
                names_only: effect == Effect::List,
                uncertain: effect == Effect::Unknown,
            });
        }
    }

    /// The pointer for one more list item with so many bytes of text, if it still fits.
    fn reserve(&mut self, argument: &Argument<'_>, bytes: usize) -> Option<String> {
        if self.incomplete {
            return None;
        }
        let at = argument.pointer();
        self.bytes += ITEM_BYTES + at.len() + bytes;
        self.incomplete = self.bytes > MAX_BYTES;
        (!self.incomplete).then_some(at)
    }

    pub fn into_json(mut self) -> Json {
        /// Nearly every shell call has this annotation, so it is serialized and parsed only once.
        static USUAL: LazyLock<(Annotation, Json)> = LazyLock::new(|| {
            let at = format!("{ARGUMENTS}/command");
            let usual = Annotation {
                command: Some(at.clone()),
                commands: vec![at],
                derived: true,
                ..Annotation::default()
            };
            let json = Json::of(&usual).expect("only strings and flags");
            (usual, json)
        });

        (self.derived, self.bytes) = (true, 0);
        if self == USUAL.0 {
            return USUAL.1.clone();
        }
        if self.commands.len() > 1 {
            // An operator's table and the built-in rules may have found the same one.
            let mut seen = HashSet::new();
            self.commands.retain(|at| seen.insert(at.clone()));
        }
        Json::of(&self).expect("only strings and flags")
    }
}
