//! What a plugin's author says of it, in custom sections of the component.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{BinaryReader, BinaryReaderError, Parser};

// The first three are the names that wasm-tools uses.
const DESCRIPTION: &str = "description";
const VERSION: &str = "version";
const LICENSE: &str = "licenses";
const SETTINGS_SCHEMA: &str = "hookcell-settings-schema";

const MAX_TEXT: usize = 4096;
/// Every load parses the schema, so it is kept small.
const MAX_SCHEMA: usize = 64 * 1024;

/// The magic number and the version, before the first section.
const HEADER: usize = 8;
const CUSTOM_SECTION: u8 = 0;

/// A plugin's own account of itself. It is read without running the plugin, and grants nothing.
/// Its text is the author's, and is not escaped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metadata {
    /// What it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Its licence, as an SPDX expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// A JSON Schema of its settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings_schema: Option<Value>,
}

/// Why [`Metadata`] cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MetadataError {
    /// The bytes are no component, or a damaged one.
    #[error("it is not a WebAssembly component, or is damaged")]
    NotAComponent,
    /// The member of this name has more than this many bytes.
    #[error("`{0}` is longer than {1} bytes")]
    TooLong(&'static str, usize),
    /// The member of this name is no UTF-8, or no JSON.
    #[error("`{0}` is malformed")]
    Malformed(&'static str),
}

impl From<BinaryReaderError> for MetadataError {
    fn from(_: BinaryReaderError) -> Self {
        Self::NotAComponent
    }
}

impl Metadata {
    /// Reads the outermost component's sections. Of two with one name, the later counts.
    ///
    /// # Errors
    /// If `component` is none, or one of these sections is malformed or too long.
    pub fn read(component: &[u8]) -> Result<Self, MetadataError> {
        if !Parser::is_component(component) {
            return Err(MetadataError::NotAComponent);
        }
        let mut found = Self::default();
        let mut sections = BinaryReader::new(&component[HEADER..], 0);
        while !sections.eof() {
            let (id, mut section) = (sections.read_u8()?, sections.read_reader()?);
            if id != CUSTOM_SECTION {
                continue;
            }
            let name = section.read_unlimited_string()?;
            let data = section.read_bytes(section.bytes_remaining())?;
            match name {
                DESCRIPTION => found.description = Some(text("description", data, MAX_TEXT)?),
                VERSION => found.version = Some(text("version", data, MAX_TEXT)?),
                LICENSE => found.license = Some(text("license", data, MAX_TEXT)?),
                SETTINGS_SCHEMA => {
                    let key = "settings_schema";
                    let schema = serde_json::from_str(&text(key, data, MAX_SCHEMA)?);
                    found.settings_schema =
                        Some(schema.map_err(|_| MetadataError::Malformed(key))?);
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// `component` with a section added for each member that is set.
    ///
    /// # Errors
    /// If [`Self::read`] would refuse the result.
    #[doc(hidden)]
    pub fn added_to(&self, mut component: Vec<u8>) -> Result<Vec<u8>, MetadataError> {
        let schema = self.settings_schema.as_ref().map(Value::to_string);
        for (name, text) in [
            (DESCRIPTION, &self.description),
            (VERSION, &self.version),
            (LICENSE, &self.license),
            (SETTINGS_SCHEMA, &schema),
        ] {
            if let Some(text) = text {
                let (name, data) = (name.into(), text.as_bytes().into());
                CustomSection { name, data }.append_to_component(&mut component);
            }
        }
        Self::read(&component).map(|_| component)
    }
}

fn text(key: &'static str, data: &[u8], limit: usize) -> Result<String, MetadataError> {
    if data.len() > limit {
        return Err(MetadataError::TooLong(key, limit));
    }
    String::from_utf8(data.to_vec()).map_err(|_| MetadataError::Malformed(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY: &[u8] = b"\0asm\x0d\0\x01\0";

    fn described(text: &str) -> Metadata {
        Metadata {
            description: Some(text.to_owned()),
            ..Metadata::default()
        }
    }

    #[test]
    fn what_is_written_is_read_and_the_later_section_counts() {
        assert_eq!(Metadata::read(EMPTY), Ok(Metadata::default()));
        let whole = Metadata {
            version: Some("1.2.0".into()),
            license: Some("MIT OR Apache-2.0".into()),
            settings_schema: Some(serde_json::json!({"type": "object"})),
            ..described("Prüft SQL")
        };
        let earlier = described("old").added_to(EMPTY.to_vec()).unwrap();
        assert_eq!(Metadata::read(&whole.added_to(earlier).unwrap()), Ok(whole));
    }

    #[test]
    fn text_is_taken_up_to_its_limit() {
        let write = |length| described(&"a".repeat(length)).added_to(EMPTY.to_vec());
        assert!(write(MAX_TEXT).is_ok());
        let refusal = MetadataError::TooLong("description", MAX_TEXT);
        assert_eq!(write(MAX_TEXT + 1), Err(refusal));
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let whole = described("text").added_to(EMPTY.to_vec()).unwrap();
        for length in (0..whole.len()).filter(|length| *length != HEADER) {
            let read = Metadata::read(&whole[..length]);
            assert_eq!(read, Err(MetadataError::NotAComponent), "{length}");
        }
    }
}
