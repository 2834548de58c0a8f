//! The `[[exemption]]` and `[lower_layers]` tables.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::toml_source::TomlSource;
use crate::error::{LoadError, Place};

/// What an exemption lets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExemptionKind {
    /// A command.
    Command,
    /// A file or directory.
    Path,
    /// A made-up value, given as it is or by its `sha256`.
    Value,
}

impl fmt::Display for ExemptionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Command => "command",
            Self::Path => "path",
            Self::Value => "value",
        })
    }
}

/// What a policy lets the layers below it do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LowerLayers {
    /// For each guard, by its name, the kinds of exemption that a lower layer may make.
    #[serde(default)]
    pub exemptions: BTreeMap<String, BTreeSet<ExemptionKind>>,
    /// A lower layer may name the state store, if this one names none.
    #[serde(default)]
    pub own_state: bool,
}

/// An exemption for the guards of one name, in its own file and in those above.
#[derive(Clone)]
pub(crate) struct Exemption {
    pub guard: String,
    pub kind: ExemptionKind,
    /// As an entry of the guard's `exemption` setting.
    pub entry: Value,
    pub place: Place,
}

/// The entry may hold a value that looks like a secret.
impl fmt::Debug for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {} for {}", self.kind, self.guard)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExemptionTable {
    /// The name of the guard, in this file or in one above it.
    guard: String,
    /// A command, pipeline or list, as Bash text.
    command: Option<String>,
    /// A file, or a directory and all below it. A relative one counts from `project`, or from this
    /// file if there is none.
    path: Option<String>,
    /// A made-up value.
    value: Option<String>,
    /// The hex digest of a made-up value.
    sha256: Option<String>,
    /// It holds only for an agent that works in this directory or below.
    project: Option<String>,
    /// Free text.
    note: Option<String>,
}

impl ExemptionTable {
    pub fn resolve(mut self, file: &TomlSource<'_>, place: Place) -> Result<Exemption, LoadError> {
        let kind = self.kind().map_err(|why| place.error(why))?;
        let anchor = match self.project.is_some() {
            true => &mut self.project,
            false => &mut self.path,
        };
        // The guards expand the home directory themselves, since it is the agent's.
        let is_relative = |text: &&mut String| !text.starts_with(['/', '~', '$']);
        if let Some(text) = anchor.as_mut().filter(is_relative) {
            let directory = Path::new(".").join(file.directory());
            let directory = directory.canonicalize().map_err(|why| place.error(why))?;
            let path = PathBuf::from_iter(directory.join(&*text).components());
            *text = path.to_string_lossy().into_owned();
        }
        let mut entry = serde_json::to_value(&self).expect("a table of strings");
        if let Value::Object(members) = &mut entry {
            members.retain(|key, value| key != "guard" && !value.is_null());
        }
        Ok(Exemption {
            guard: self.guard,
            kind,
            entry,
            place,
        })
    }

    /// Checked here, since the guard's own error would name the file of the guard.
    fn kind(&self) -> Result<ExemptionKind, &'static str> {
        let keys = [
            (ExemptionKind::Command, &self.command),
            (ExemptionKind::Path, &self.path),
            (ExemptionKind::Value, &self.value),
            (ExemptionKind::Value, &self.sha256),
        ];
        let mut given = (keys.into_iter()).filter_map(|(kind, text)| Some((kind, text.as_ref()?)));
        let is_digest = |it: &String| it.len() == 64 && it.bytes().all(|c| c.is_ascii_hexdigit());
        match (given.next(), given.next()) {
            (Some((_, text)), None) if text.trim().is_empty() => Err("what it exempts is empty"),
            _ if !self.sha256.as_ref().is_none_or(is_digest) => {
                Err("`sha256` must be 64 hex digits")
            }
            (Some((kind, _)), None) => Ok(kind),
            _ => Err("give exactly one of `command`, `path`, `value` and `sha256`"),
        }
    }
}
