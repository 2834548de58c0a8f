//! Judges a reply before the client sees it.

use axum::body::Bytes;

use super::request::Judged;
use super::{Call, Refusal};

/// Judges a whole reply.
///
/// # Errors
/// If the client may not see it.
pub async fn judge(_call: &Call, _request: &Judged, _body: Bytes) -> Result<Bytes, Refusal> {
    Err(Refusal::unsupported("replies cannot be judged"))
}

/// Judges a streamed reply.
pub struct Stream;

impl Stream {
    /// For the reply to `request`.
    pub fn new(_call: &Call, _request: &Judged) -> Self {
        Self
    }

    /// Takes the upstream's next bytes, and appends whole events to `out`.
    ///
    /// # Errors
    /// If the stream must end.
    pub async fn push(&mut self, _chunk: &[u8], _out: &mut Vec<u8>) -> Result<(), Refusal> {
        Err(Refusal::unsupported("streams cannot be judged"))
    }

    /// The upstream's body has ended.
    ///
    /// # Errors
    /// If the client may not see the rest.
    pub async fn finish(&mut self, _out: &mut Vec<u8>) -> Result<(), Refusal> {
        Err(Refusal::unsupported("streams cannot be judged"))
    }

    /// Nobody will read the rest.
    pub async fn abort(&mut self) {}
}
