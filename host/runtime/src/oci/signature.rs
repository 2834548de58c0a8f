//! The two formats in which cosign signs a manifest's digest.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::Digest;
use super::manifest::Descriptor;

const SIMPLE_SIGNING_LAYER: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIMPLE_SIGNING_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const SIMPLE_SIGNING_TYPE: &str = "cosign container image signature";
const BUNDLE_LAYER: &str = "application/vnd.dev.sigstore.bundle";
const STATEMENT: &str = "application/vnd.in-toto+json";
const SIGN_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    /// Cosign 2 signs the payload itself.
    SimpleSigning,
    /// Cosign 3 signs an in-toto statement in a DSSE envelope.
    Dsse,
}

/// A signature that has not been checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    format: Format,
    /// JSON that names the digest.
    payload: String,
    /// In base64.
    signature: String,
}

impl Signature {
    /// Whether `layer` is of a type that holds a signature.
    pub fn may_be_in(layer: &Descriptor) -> bool {
        layer.media_type == SIMPLE_SIGNING_LAYER || layer.media_type.starts_with(BUNDLE_LAYER)
    }

    /// The one in such a layer. An attestation, such as a scan's result, does not count: a key
    /// that reports on a plugin has not approved it.
    pub fn read(layer: &Descriptor, blob: &[u8]) -> Option<Self> {
        let found = match layer.media_type.as_str() {
            SIMPLE_SIGNING_LAYER => Self::annotated(layer, blob),
            _ => Self::bundled(blob),
        };
        found.filter(|one| !one.subjects().is_empty())
    }

    fn annotated(layer: &Descriptor, blob: &[u8]) -> Option<Self> {
        let annotations = layer.annotations.as_ref()?;
        Some(Self {
            format: Format::SimpleSigning,
            payload: String::from_utf8(blob.to_vec()).ok()?,
            signature: annotations.get(SIMPLE_SIGNING_ANNOTATION)?.clone(),
        })
    }

    fn bundled(blob: &[u8]) -> Option<Self> {
        let bundle: Value = serde_json::from_slice(blob).ok()?;
        let envelope = &bundle["dsseEnvelope"];
        let payload = STANDARD.decode(envelope["payload"].as_str()?).ok()?;
        let payload = String::from_utf8(payload).ok()?;
        // A bundle's envelope has exactly one signature.
        let signature = envelope["signatures"][0]["sig"].as_str()?.to_owned();
        let format = Format::Dsse;
        Some(Self {
            format,
            payload,
            signature,
        })
    }

    /// The digests that it claims to approve.
    pub(super) fn subjects(&self) -> Vec<Digest> {
        let payload: Value = serde_json::from_str(&self.payload).unwrap_or_default();
        match self.format {
            Format::SimpleSigning if payload["critical"]["type"] == SIMPLE_SIGNING_TYPE => {
                let digest = payload["critical"]["image"]["docker-manifest-digest"].as_str();
                Vec::from_iter(digest.and_then(Digest::parse))
            }
            Format::Dsse if payload["predicateType"] == SIGN_PREDICATE => {
                let digest = |subject: &Value| {
                    Digest::parse(&format!("sha256:{}", subject["digest"]["sha256"].as_str()?))
                };
                let subjects = payload["subject"].as_array().into_iter().flatten();
                subjects.filter_map(digest).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The bytes that were signed, and the signature over them.
    pub(super) fn parts(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        let payload = &self.payload;
        let message = match self.format {
            Format::SimpleSigning => payload.clone(),
            Format::Dsse => {
                let (kind, length) = (STATEMENT.len(), payload.len());
                format!("DSSEv1 {kind} {STATEMENT} {length} {payload}")
            }
        };
        Some((message.into_bytes(), STANDARD.decode(&self.signature).ok()?))
    }
}
