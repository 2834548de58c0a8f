//! Bounds on the time and memory that clients can take up.

use std::num::NonZeroU16;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::input::BYTE_ORDER_MARK;

/// How long a connection may go without a whole request head. Common load balancers keep an idle
/// connection for a minute, and must be the first to close it.
pub(super) const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// The most that a request head may take, which bounds the memory of a connection.
pub(super) const MAX_HEAD_BYTES: usize = 64 << 10;

/// A sender that stalls would otherwise hold its permit for good.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// How much of a refused body is read, and for how long, before the answer is sent anyway.
const MAX_DISCARDED_BYTES: usize = 64 << 20;
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);

/// Bounds the requests under way.
pub struct ConcurrencyLimit(Semaphore);

impl ConcurrencyLimit {
    /// Admits `most` at once.
    pub fn new(most: NonZeroU16) -> Self {
        Self(Semaphore::new(most.get().into()))
    }

    /// A permit to hold while the request is under way. If none is free, `body` is discarded. Call
    /// this before reading the body, so that the limit bounds memory too.
    pub async fn admit(&self, body: &mut Body) -> Option<SemaphorePermit<'_>> {
        let permit = self.0.try_acquire().ok();
        if permit.is_none() {
            discard(body).await;
        }
        permit
    }
}

/// Why a request's body was not read.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum BodyError {
    /// It is over the limit.
    #[error("the body is too large")]
    TooLarge,
    /// The connection broke, or the time ran out.
    #[error("the body broke off, or took too long to arrive")]
    Incomplete,
}

/// A whole body, less any byte order mark. One that declares more than `limit` is never buffered.
///
/// # Errors
/// If it is longer than `limit` bytes, or does not arrive.
pub async fn read_body(mut body: Body, limit: usize) -> Result<Bytes, BodyError> {
    if body.size_hint().lower() <= limit as u64 {
        match timeout(BODY_TIMEOUT, Limited::new(&mut body, limit).collect()).await {
            Ok(Ok(whole)) => {
                let bytes = whole.to_bytes();
                return Ok(bytes.slice_ref(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes)));
            }
            Ok(Err(error)) if error.is::<LengthLimitError>() => {}
            _ => return Err(BodyError::Incomplete),
        }
    }
    discard(&mut body).await;
    Err(BodyError::TooLarge)
}

/// Many clients read no answer until they have sent everything, and would see only a broken pipe.
async fn discard(body: &mut Body) {
    if body.size_hint().lower() <= MAX_DISCARDED_BYTES as u64 {
        let mut rest = Limited::new(body, MAX_DISCARDED_BYTES);
        let drain = async { while let Some(Ok(_)) = rest.frame().await {} };
        timeout(DISCARD_TIMEOUT, drain).await.ok();
    }
}
