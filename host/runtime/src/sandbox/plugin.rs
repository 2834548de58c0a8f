//! What the sandbox is given to run.

use std::borrow::Cow;
use std::sync::Arc;

use cap_std::fs::Dir;
use hookcell_core::Json;
use sha2::{Digest, Sha256};

use super::http::Services;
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

/// A component's bytes. These very bytes are hashed and compiled.
pub(crate) struct Code {
    pub bytes: Cow<'static, [u8]>,
    /// SHA-256, in hex.
    pub digest: String,
    /// The trusted key that signed it, for a person to read.
    pub signer: Option<String>,
}

impl Code {
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self {
            signer: None,
            digest: hex::encode(Sha256::digest(&bytes)),
            bytes,
        }
    }
}
