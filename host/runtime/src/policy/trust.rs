//! The `[trust]` table.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::toml_source::TomlSource;
use crate::error::LoadError;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TrustTable {
    /// Files of public keys. A plugin from a registry loads only if one of them signed it with
    /// cosign.
    #[schemars(with = "Option<Vec<PathBuf>>")]
    keys: Option<Vec<Spanned<PathBuf>>>,
}

impl TrustTable {
    pub fn resolve(&self, source: &TomlSource<'_>) -> Result<Option<Vec<PathBuf>>, LoadError> {
        let path = |key| source.path_at(key, "trust.keys");
        (self.keys.as_ref())
            .map(|keys| keys.iter().map(path).collect())
            .transpose()
    }
}
