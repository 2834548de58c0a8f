//! What the sandbox is given to run.

use std::borrow::Cow;
use std::fs::File;
use std::sync::Arc;

use cap_std::fs::Dir;
use hookcell_core::Json;
use sha2::{Digest, Sha256};

use super::http::Services;
use crate::files::{self, MAX_COMPONENT};
use crate::metadata::Metadata;
use crate::policy::InterceptorConfig;

/// An interceptor with everything read that it needs from the file system.
pub(crate) struct Plugin {
    pub config: InterceptorConfig,
    /// Absent for native code.
    pub code: Option<Code>,
    pub files: Option<Arc<Dir>>,
    pub http: Arc<Services>,
    /// What `configure` is given: `config.settings`, with any that the host adds.
    pub settings: Json,
}

/// A component. The bytes that are compiled are those that have its digest.
pub(crate) struct Code {
    content: Content,
    /// SHA-256, in hex.
    pub digest: String,
    /// In bytes.
    pub size: usize,
    /// It only informs, so it is empty if it is malformed.
    pub metadata: Metadata,
    /// The trusted key that signed it, for a person to read.
    pub signer: Option<String>,
}

enum Content {
    Read(Cow<'static, [u8]>),
    /// Its digest is known from a note, and its compiled code is probably in the cache.
    Unread(File),
}

impl Code {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self::with_digest(digest_of(&bytes), bytes)
    }

    /// Reads and hashes a component's file.
    pub fn read(file: File) -> std::io::Result<Self> {
        files::read_regular(file, MAX_COMPONENT).map(Self::new)
    }

    /// For bytes that have been hashed already.
    pub fn with_digest(digest: String, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self {
            digest,
            size: bytes.len(),
            metadata: Metadata::read(&bytes).unwrap_or_default(),
            signer: None,
            content: Content::Read(bytes),
        }
    }

    pub(super) fn unread(file: File, size: usize, digest: String, metadata: Metadata) -> Self {
        Self {
            content: Content::Unread(file),
            digest,
            size,
            metadata,
            signer: None,
        }
    }

    pub(super) fn bytes(&self) -> Result<Cow<'_, [u8]>, String> {
        let file = match &self.content {
            Content::Read(bytes) => return Ok(Cow::Borrowed(bytes)),
            Content::Unread(file) => file.try_clone(),
        };
        let bytes = file.and_then(|file| files::read_regular(file, MAX_COMPONENT));
        let bytes = bytes.map_err(|error| files::explain(&error))?;
        match digest_of(&bytes) == self.digest {
            true => Ok(bytes.into()),
            false => Err("it changed while it was being loaded: try again".to_owned()),
        }
    }
}

fn digest_of(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
