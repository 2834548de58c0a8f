//! The parts of OCI manifests that Hookcell reads.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::digest::Digest;
use super::error::OciError;

/// The layer's media type in the CNCF layout.
pub const WASM_LAYER: &str = "application/wasm";

/// What a manifest says of a blob or of another manifest.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    /// The type of its bytes.
    #[serde(default)]
    pub media_type: String,
    /// For a manifest, what kind of thing it holds.
    pub artifact_type: Option<String>,
    /// The digest of its bytes.
    pub digest: Digest,
    /// How many bytes it has.
    pub size: u64,
    /// Remarks, by name.
    pub annotations: Option<BTreeMap<String, String>>,
}

/// The parts of an image manifest, or of an index, that Hookcell reads.
#[derive(Debug, Deserialize)]
pub struct Manifest {
    /// An image's blobs.
    #[serde(default)]
    pub layers: Vec<Descriptor>,
    /// An index's entries.
    #[serde(default)]
    pub manifests: Vec<Descriptor>,
}

impl Manifest {
    /// # Errors
    /// If `bytes` are no manifest.
    pub fn parse(bytes: &[u8]) -> Result<Self, OciError> {
        serde_json::from_slice(bytes)
            .map_err(|error| OciError::Layout(format!("its manifest cannot be read: {error}")))
    }

    /// The only Wasm layer, else the only layer: `oras push` gives no Wasm type unless told to.
    ///
    /// # Errors
    /// If there is no such layer.
    pub fn component(&self) -> Result<&Descriptor, OciError> {
        let is_wasm = |layer: &&Descriptor| {
            layer.media_type == WASM_LAYER || layer.media_type.ends_with("+wasm")
        };
        let wasm = Vec::from_iter(self.layers.iter().filter(is_wasm));
        match (wasm.as_slice(), self.layers.as_slice()) {
            ([only], _) => Ok(*only),
            (_, [only]) => Ok(only),
            (_, []) if !self.manifests.is_empty() => Err(OciError::Layout(
                "it is an index of several manifests, so name one by its digest".to_owned(),
            )),
            _ => Err(OciError::Layout(format!(
                "it has {} layers of type {WASM_LAYER}, and should have one",
                wasm.len()
            ))),
        }
    }
}
