//! Judges a request before it goes upstream.

use axum::body::Bytes;

use super::{Call, Refusal};

/// A request that may go upstream.
pub struct Judged {
    /// What to send.
    pub body: Bytes,
    /// The model that it asks for.
    pub model: String,
}

/// Judges a request's body.
///
/// # Errors
/// If it may not go upstream.
pub async fn judge(_call: &Call, _body: Bytes) -> Result<Judged, Refusal> {
    Err(Refusal::unsupported("requests cannot be judged"))
}
