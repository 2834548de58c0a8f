//! `hookcell.lock`: the digest that each source stands for.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::package::Package;
use super::reference::Reference;
use super::trust::Key;

const VERSION: u32 = 1;
const HEADER: &str = "# Written by `hookcell pull` and `hookcell add`. Commit it with the policy.";

/// What one source stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// The reference, as it displays.
    pub source: String,
    /// The manifest's digest, which is what cosign signs.
    pub digest: Digest,
    /// The component's digest.
    pub component: Digest,
    /// The trusted key that had signed it. It only serves messages, and is never believed.
    pub signed_by: Option<Digest>,
}

impl Pin {
    /// Pins `reference` to `package`, which `key` signed.
    pub fn new(reference: &Reference, package: &Package, key: Option<&Key>) -> Self {
        Self {
            source: reference.to_string(),
            digest: package.digest().clone(),
            component: package.component_digest().clone(),
            signed_by: key.map(|key| key.fingerprint.clone()),
        }
    }
}

/// The contents of a lock file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    version: u32,
    #[serde(default)]
    plugin: Vec<Pin>,
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            version: VERSION,
            plugin: Vec::new(),
        }
    }
}

impl Lock {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        if text.lines().any(|line| line.starts_with("<<<<<<<")) {
            return Err("it has a merge conflict: keep one side, and run `hookcell pull`".into());
        }
        let lock: Self = toml::from_str(text).map_err(|error| {
            let cause = error.message();
            format!("{cause}: restore the file, or delete it and run `hookcell pull`")
        })?;
        if lock.version != VERSION {
            return Err(format!("it has version {}: upgrade Hookcell", lock.version));
        }
        let mut sources = std::collections::BTreeSet::new();
        if let Some(twice) = lock.plugin.iter().find(|pin| !sources.insert(&pin.source)) {
            return Err(format!("{} is in it twice: remove one entry", twice.source));
        }
        Ok(lock)
    }

    /// The pin of `reference`. One that contradicts a digest in the reference does not count.
    pub fn get(&self, reference: &Reference) -> Option<&Pin> {
        let source = reference.to_string();
        let pin = self.plugin.iter().find(|pin| pin.source == source)?;
        let agrees = (reference.digest.as_ref()).is_none_or(|named| *named == pin.digest);
        agrees.then_some(pin)
    }

    /// Adds a pin, or replaces that of the same source.
    pub fn set(&mut self, pin: Pin) {
        self.plugin.retain(|other| other.source != pin.source);
        self.plugin.push(pin);
        self.plugin.sort_by(|a, b| a.source.cmp(&b.source));
    }

    pub(super) fn pins_mut(&mut self) -> &mut Vec<Pin> {
        &mut self.plugin
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let body = toml::to_string(self).map_err(|_| fmt::Error)?;
        write!(f, "{HEADER}\n{body}")
    }
}
