//! Values that keep halves of surrogate pairs in their text, and decode them as U+FFFD.
//!
//! A context never holds one. They carry a step's payload in, and its target back out.

use std::sync::Arc;

use super::index::Document;
use super::surrogates::replace_lone_surrogates;
use super::{Json, JsonError, JsonKind, JsonRef};

impl Json {
    /// As [`Self::parse`], but half of a surrogate pair stays in the text and decodes as U+FFFD.
    ///
    /// # Errors
    /// As [`Self::parse`]. Keys that differ only in such halves are duplicates.
    #[doc(hidden)]
    pub fn parse_lossy(text: impl Into<String>) -> Result<Self, JsonError> {
        let text = text.into();
        let Some(replaced) = replace_lone_surrogates(&text) else {
            return Self::parse(text);
        };
        // The two texts have the same positions, so the index of one fits the other.
        let mut document = Document::index(replaced, |_| false)?;
        document.text = text;
        Ok(Self {
            document: Arc::new(document),
            id: 0,
        })
    }

    /// JSON text with U+FFFD for each half of a surrogate pair. `None` if there is none to replace.
    #[doc(hidden)]
    pub fn replace_lone_surrogates(text: &str) -> Option<String> {
        replace_lone_surrogates(text)
    }

    /// This value, which a transform has made from `original`, with the halves given back to each
    /// string and key that is unchanged and in its old place.
    pub(crate) fn restore_lone_surrogates(&self, original: &Self) -> Self {
        let mut unchanged = Vec::new();
        collect_respelled(self.view(), original.view(), &mut unchanged);
        if unchanged.is_empty() {
            return self.clone();
        }
        Self::parse_lossy(self.view().splice(unchanged)).expect("only equal strings were exchanged")
    }
}

/// Finds the strings that equal those of `old` and are written differently, with the old text.
fn collect_respelled<'a, 'b>(
    new: JsonRef<'a>,
    old: JsonRef<'b>,
    found: &mut Vec<(JsonRef<'a>, &'b str)>,
) {
    if new.kind() == JsonKind::String && new.text() != old.text() && new == old {
        found.push((new, old.text()));
    }
    for (new, old) in new.items().zip(old.items()) {
        collect_respelled(new, old, found);
    }
    for (key, new) in new.members() {
        if let Some(old) = old.get(key) {
            // A key's node directly precedes that of its value.
            collect_respelled(new.at(new.id - 1), old.at(old.id - 1), found);
            collect_respelled(new, old, found);
        }
    }
}
