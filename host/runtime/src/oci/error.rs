//! Why a registry's plugin cannot be used.

use std::path::PathBuf;

use super::digest::Digest;

/// Why a registry's plugin cannot be used. Its text is not escaped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its case means")]
pub enum OciError {
    #[error("{0}: write oci://HOST/NAME:TAG, or oci://HOST/NAME@sha256:DIGEST")]
    Reference(&'static str),
    #[error("it is not a plugin: {0}")]
    Layout(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("it is not in hookcell.lock: run `hookcell pull`")]
    NotLocked,
    #[error("it has not been fetched: run `hookcell pull`")]
    NotFetched,
    #[error("its {part} has been changed: the digest is {actual}, and should be {expected}")]
    Changed {
        part: &'static str,
        actual: Digest,
        expected: Digest,
    },
    #[error("{0}. Run `hookcell pull` to fetch it again")]
    Damaged(Box<Self>),
    #[error("it has no cosign signature, and `trust.keys` asks for one")]
    Unsigned,
    #[error("it is signed, but by no key in `trust.keys`")]
    WrongKey,
    #[error("the key that signed it ({0}) is no longer in `trust.keys`")]
    RemovedKey(Digest),
    #[error("its signature is for another digest: {signed}, and not {actual}")]
    OtherDigest { signed: Digest, actual: Digest },
}
