//! What a person asks to let through, and the entry that the standard guards take for it.

use std::path::Path;

use hookcell::{ExemptionKind, Source, Step};
use hookcell_adapters::history::{Content, Found};
use sha2::{Digest, Sha256};
use toml_edit::{InlineTable, TableLike};

use crate::rehearsal::{absolute, read_call, shell_call, shell_result, write_call};

/// A shorter value would be given away by its first characters.
const MIN_ABBREVIATED: usize = 20;

pub enum Request {
    Command(String),
    /// Absolute.
    Path(String),
    Secret(String),
}

impl Request {
    /// The command or the file in a call's arguments, which are JSON.
    pub fn for_call(args: &str) -> Option<Self> {
        let args: serde_json::Value = serde_json::from_str(args).ok()?;
        let text = |keys: &[&str]| keys.iter().find_map(|key| args[key].as_str());
        let path = || absolute(Path::new(text(&["file_path", "notebook_path", "path"])?)).ok();
        let command = text(&["command", "cmd"]).map(|command| Self::Command(command.to_owned()));
        command.or_else(|| path().map(Self::Path))
    }

    /// The same for a line of the log that is about a call, while the transcript has that.
    pub fn for_line(found: &Found) -> Option<Self> {
        match &found.recovered.as_ref()?.content {
            Content::Call { args, .. } => Self::for_call(args.text()),
            _ => None,
        }
    }

    /// A command of one word, which may be meant as a file or a value.
    pub(super) fn lone_word(&self) -> Option<&str> {
        match self {
            Self::Command(word) if !word.contains(char::is_whitespace) => Some(word),
            _ => None,
        }
    }

    /// Whether the guard from `source` takes an exemption for this.
    pub fn is_taken_by(&self, source: &Source) -> bool {
        let guards: &[&str] = match self {
            Self::Command(_) => &["shell-guard", "path-guard", "secrets", "pii"],
            Self::Path(_) => &["path-guard"],
            Self::Secret(_) => &["secrets", "pii"],
        };
        matches!(source, Source::Builtin(name) if guards.contains(&name.as_str()))
    }

    /// What a higher layer must permit.
    pub(super) fn kind(&self) -> ExemptionKind {
        match self {
            Self::Command(_) => ExemptionKind::Command,
            Self::Path(_) => ExemptionKind::Path,
            Self::Secret(_) => ExemptionKind::Value,
        }
    }

    /// The steps that must pass once this is allowed.
    pub(super) fn steps(&self) -> Vec<Step> {
        match self {
            Self::Command(command) => vec![shell_call(command)],
            // A directory is mostly stopped for what lies in it, such as a file of this name.
            Self::Path(path) if Path::new(path).is_dir() => {
                let within = Path::new(path).join(".env");
                let within = within.to_string_lossy();
                vec![read_call(path), read_call(&within), write_call(&within)]
            }
            Self::Path(path) => vec![read_call(path), write_call(path)],
            Self::Secret(value) => vec![shell_result(value)],
        }
    }

    /// For a value that passes alone: steps in which its name shows it to be a secret.
    pub(super) fn steps_under_a_name(&self) -> Vec<Step> {
        match self {
            Self::Secret(value) => {
                let quote = if value.contains('"') { '\'' } else { '"' };
                vec![shell_result(&format!("password = {quote}{value}{quote}"))]
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn exemption(&self, project: Option<&str>) -> Exemption {
        let (kind, text, note) = match self {
            Self::Command(command) => (Kind::Command, command.clone(), None),
            Self::Path(path) => (Kind::Path, path.clone(), None),
            Self::Secret(value) => (Kind::Sha256, sha256(value), Some(abbreviated(value))),
        };
        Exemption {
            kind,
            text,
            project: project.map(str::to_owned),
            note,
        }
    }
}

fn sha256(value: &str) -> String {
    hex::encode(Sha256::digest(value))
}

/// Enough for a person to know the value again in a list.
fn abbreviated(value: &str) -> String {
    match value.chars().count() {
        length @ MIN_ABBREVIATED.. => format!("{value:.4}…, {length} characters"),
        length => format!("{length} characters"),
    }
}

/// The key that says what an entry lets through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Command,
    Path,
    Value,
    Sha256,
}

impl Kind {
    fn key(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Path => "path",
            Self::Value => "value",
            Self::Sha256 => "sha256",
        }
    }
}

/// One entry of a guard's `settings.exemption`.
pub struct Exemption {
    pub kind: Kind,
    pub text: String,
    /// `None` means everywhere.
    pub project: Option<String>,
    pub note: Option<String>,
}

impl Exemption {
    /// `None` for an entry that its guard would refuse.
    pub fn read(table: &dyn TableLike) -> Option<Self> {
        let get = |key| Some(table.get(key)?.as_str()?.to_owned());
        let kinds = [Kind::Command, Kind::Path, Kind::Value, Kind::Sha256];
        let (kind, text) = (kinds.into_iter()).find_map(|kind| Some((kind, get(kind.key())?)))?;
        Some(Self {
            kind,
            text,
            project: get("project"),
            note: get("note"),
        })
    }

    pub fn to_toml(&self) -> InlineTable {
        let members = [
            (self.kind.key(), Some(&self.text)),
            ("project", self.project.as_ref()),
            ("note", self.note.as_ref()),
        ];
        (members.into_iter())
            .filter_map(|(key, value)| Some((key, value?.as_str())))
            .collect()
    }

    /// The SHA-256 of the secret, however the entry gives that.
    pub fn digest(&self) -> Option<String> {
        match self.kind {
            Kind::Value => Some(sha256(&self.text)),
            Kind::Sha256 => Some(self.text.to_lowercase()),
            Kind::Command | Kind::Path => None,
        }
    }

    /// Whether both let the same thing through in the same place.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_same_secret = self.digest().is_some() && self.digest() == other.digest();
        self.project == other.project
            && (is_same_secret || (self.kind, &self.text) == (other.kind, &other.text))
    }
}
