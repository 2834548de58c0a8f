//! The id under which proxies share a session.

use std::str::FromStr;

/// A context with a longer id is invalid.
const MAX_BYTES: usize = 1024;

/// The id of a session that several proxies can share.
#[derive(Clone, Debug)]
pub struct SessionId(String);

/// An id is empty, or too long. This is its length.
#[derive(Debug, thiserror::Error)]
#[error("a session id has 1 to 1,024 bytes, and this one has {0}: give another, or none at all")]
pub struct InvalidSessionId(usize);

impl SessionId {
    /// The id.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SessionId {
    type Err = InvalidSessionId;

    fn from_str(id: &str) -> Result<Self, InvalidSessionId> {
        match id.len() {
            1..=MAX_BYTES => Ok(Self(id.to_owned())),
            length => Err(InvalidSessionId(length)),
        }
    }
}
