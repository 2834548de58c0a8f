//! A plugin as a registry has it: a manifest, the component that it names, and signatures.

use super::digest::Digest;
use super::error::OciError;
use super::manifest::Manifest;
use super::signature::Signature;

/// A manifest, and a component that is known to be the one that it names.
pub struct Package {
    pub(super) manifest: Vec<u8>,
    digest: Digest,
    component: Vec<u8>,
    component_digest: Digest,
    /// What claims to sign the manifest. [`Trust`](super::Trust) checks that.
    pub signatures: Vec<Signature>,
}

impl Package {
    /// # Errors
    /// If the manifest lacks the `expected` digest, or names another component.
    pub fn new(
        manifest: Vec<u8>,
        component: Vec<u8>,
        expected: Option<&Digest>,
    ) -> Result<Self, OciError> {
        let (digest, component_digest) = (Digest::of(&manifest), Digest::of(&component));
        same("manifest", &digest, expected.unwrap_or(&digest))?;
        let parsed = Manifest::parse(&manifest)?;
        same("component", &component_digest, &parsed.component()?.digest)?;
        Ok(Self {
            manifest,
            digest,
            component,
            component_digest,
            signatures: Vec::new(),
        })
    }

    /// The manifest's digest.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// The component's bytes.
    pub fn component(&self) -> &[u8] {
        &self.component
    }

    /// The component's digest.
    pub fn component_digest(&self) -> &Digest {
        &self.component_digest
    }

    pub(crate) fn into_component(self) -> Vec<u8> {
        self.component
    }
}

fn same(part: &'static str, actual: &Digest, expected: &Digest) -> Result<(), OciError> {
    if actual == expected {
        return Ok(());
    }
    Err(OciError::Changed {
        part,
        actual: actual.clone(),
        expected: expected.clone(),
    })
}
