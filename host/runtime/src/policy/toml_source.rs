//! A TOML file, and errors that point into it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hookcell_core::ProfileError;
use schemars::JsonSchema;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, Unexpected, Visitor};
use toml::Spanned;
use toml::de::DeTable;

use crate::error::{LoadError, Place};
use crate::paths;

/// The text of a file. It may hold passwords, so it is never shown.
#[derive(Clone, Default)]
pub(crate) struct FileText(pub String);

impl fmt::Debug for FileText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileText").finish_non_exhaustive()
    }
}

pub(super) struct TomlSource<'a> {
    /// With LF line ends, so that a string of several lines is the same on every system.
    text: String,
    pub path: &'a Path,
}

impl<'a> TomlSource<'a> {
    pub fn new(text: &str, path: &'a Path) -> Self {
        let text = text.replace("\r\n", "\n");
        Self { text, path }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, LoadError> {
        let document = toml::Deserializer::parse(&self.text).map_err(|error| {
            let line = error
                .span()
                .and_then(|span| self.text.lines().nth(self.line(&span) - 1));
            let key = line
                .and_then(|line| line.split_once('='))
                .map(|(key, _)| key.trim().to_owned());
            // Text pasted from a page or a chat brings these along, and they look like their twins.
            let pasted = line.is_some_and(|line| line.contains(['\u{a0}', '“', '”', '‘', '’']));
            let hint = if pasted {
                ": retype the no-break spaces or curly quotes on this line"
            } else {
                ""
            };
            Place {
                key,
                ..self.place(error.span())
            }
            .error(format!("{}{hint}", error.message()))
        })?;
        serde_path_to_error::deserialize(document).map_err(|error| {
            // `Spanned` reads its value through a field of its own, which is no part of the file.
            let steps = error
                .path()
                .iter()
                .map(ToString::to_string)
                .filter(|step| !step.starts_with("$__"));
            let key = steps.collect::<Vec<_>>().join(".").replace(".[", "[");
            let rejected =
                ProfileError::rejected_policy(&key).filter(|_| !key.starts_with("interceptor"));
            let message =
                rejected.map_or_else(|| error.inner().message().to_owned(), |why| why.to_string());
            Place {
                key: Some(key).filter(|key| !key.is_empty()),
                ..self.place(error.inner().span())
            }
            .error(message)
        })
    }

    pub fn text(&self) -> FileText {
        FileText(self.text.clone())
    }

    /// The line of each key at the top level, and of each `table.key` below it.
    pub fn lines_of_keys(&self) -> BTreeMap<String, usize> {
        let mut lines = BTreeMap::new();
        let document = DeTable::parse(&self.text).ok();
        for (key, value) in document.iter().flat_map(|it| it.get_ref().iter()) {
            let name = key.get_ref();
            lines.insert(name.to_string(), self.line(&key.span()));
            for (inner, _) in value
                .get_ref()
                .as_table()
                .into_iter()
                .flat_map(|it| it.iter())
            {
                lines.insert(
                    format!("{name}.{}", inner.get_ref()),
                    self.line(&inner.span()),
                );
            }
        }
        lines
    }

    /// Where `value`, found under `key`, was written.
    pub fn at<T>(&self, value: &Spanned<T>, key: impl Into<String>) -> Place {
        self.place(Some(value.span())).key(key)
    }

    /// A path that the file gives at `place`.
    pub fn resolve(&self, path: impl AsRef<Path>, place: Place) -> Result<PathBuf, LoadError> {
        paths::resolve_path(path.as_ref(), self.directory()).map_err(|error| place.error(error))
    }

    /// What the file's relative paths count from.
    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The path that is the value of `key`.
    pub fn path_at(&self, path: &Spanned<PathBuf>, key: &str) -> Result<PathBuf, LoadError> {
        self.resolve(path.get_ref(), self.at(path, key))
    }

    fn place(&self, span: Option<Range<usize>>) -> Place {
        Place {
            line: span.map(|span| self.line(&span)),
            ..Place::file(self.path)
        }
    }

    fn line(&self, span: &Range<usize>) -> usize {
        self.text
            .bytes()
            .take(span.start)
            .filter(|byte| *byte == b'\n')
            .count()
            + 1
    }
}

/// A whole number from 1, with an error in a user's words.
#[derive(Clone, Copy, JsonSchema)]
pub(super) struct Positive(#[schemars(range(min = 1, max = u32::MAX))] pub u32);

impl<'de> Deserialize<'de> for Positive {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_i64(PositiveVisitor)
    }
}

struct PositiveVisitor;

impl Visitor<'_> for PositiveVisitor {
    type Value = Positive;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a positive whole number")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Positive, E> {
        let fitting = u32::try_from(number).ok().filter(|number| *number > 0);
        fitting
            .map(Positive)
            .ok_or_else(|| E::invalid_value(Unexpected::Signed(number), &self))
    }
}
