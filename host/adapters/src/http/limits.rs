//! Bounds on the time and memory that clients can take up.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, Limited};
use rustix::process::{Resource, getrlimit};
use tokio::time::timeout;

use super::capacity::{Capacity, Full, Permit};
use crate::input::BYTE_ORDER_MARK;

/// The most that a request head may take, which bounds the memory of a connection.
pub(super) const MAX_HEAD_BYTES: usize = 64 << 10;

/// A peer that stalls would otherwise hold its permit for good.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// How much of a refused body is read, and for how long, before the answer is sent anyway.
const MAX_DISCARDED_BYTES: usize = 1 << 30;
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);
/// A response is handed to its connection in parts of this size.
const PART_BYTES: usize = 256 << 10;

/// The state store, the audit log, reloads and approval commands need descriptors too. They get a
/// quarter of the limit, and at least this many.
const MIN_SPARE_DESCRIPTORS: u64 = 64;

/// How many connections this process's limit on file descriptors leaves room for.
pub(super) fn max_connections() -> usize {
    // No kernel gives a process more, whatever the limit says.
    let limit = getrlimit(Resource::Nofile)
        .current
        .unwrap_or(u64::MAX)
        .min(1 << 24);
    let spare = (limit / 4).max(MIN_SPARE_DESCRIPTORS).min(limit / 2);
    (limit - spare) as usize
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
    /// There is no room for it now.
    #[error(transparent)]
    Full(#[from] Full),
}

/// A whole body, less any byte order mark, and the permit to hold while the request is under way.
///
/// Bytes count as they arrive, so a sender cannot take up room by declaring a length. One that
/// declares more than `limit` is never buffered.
///
/// # Errors
/// If it is longer than `limit` bytes, does not fit in `capacity`, or does not arrive.
pub async fn read_body(
    mut body: Body,
    limit: usize,
    capacity: &Capacity,
) -> Result<(Bytes, Permit), BodyError> {
    let whole = timeout(BODY_TIMEOUT, collect(&mut body, limit, capacity)).await;
    let whole = whole.unwrap_or(Err(BodyError::Incomplete));
    if let Err(BodyError::TooLarge | BodyError::Full(_)) = whole {
        discard(&mut body).await;
    }
    whole
}

async fn collect(
    body: &mut Body,
    limit: usize,
    capacity: &Capacity,
) -> Result<(Bytes, Permit), BodyError> {
    let (mut permit, mut bytes) = (capacity.admit()?, Vec::new());
    if body.size_hint().lower() > limit as u64 {
        return Err(BodyError::TooLarge);
    }
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| BodyError::Incomplete)?;
        let Some(data) = frame.data_ref() else {
            continue;
        };
        if bytes.len() + data.len() > limit {
            return Err(BodyError::TooLarge);
        }
        permit.grow(data.len())?;
        bytes.extend_from_slice(data);
    }
    let bytes = Bytes::from(bytes);
    let text = bytes.slice_ref(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes));
    Ok((text, permit))
}

/// Many clients read no answer until they have sent everything, and would see only a broken pipe.
async fn discard(body: &mut Body) {
    if body.size_hint().lower() <= MAX_DISCARDED_BYTES as u64 {
        let mut rest = Limited::new(body, MAX_DISCARDED_BYTES);
        let drain = async { while let Some(Ok(_)) = rest.frame().await {} };
        timeout(DISCARD_TIMEOUT, drain).await.ok();
    }
}

/// A body that keeps its request's bytes counted until the client has taken it, or the time for that
/// has run out. Send it with a `Content-Length`, so that a client can tell if it was cut short.
pub fn response_body(text: String, mut permit: Permit) -> Body {
    if text.len() <= PART_BYTES {
        return text.into();
    }
    permit.keep_only_bytes();
    let (sender, mut parts) = tokio::sync::mpsc::channel(1);
    tokio::spawn(timeout(BODY_TIMEOUT, async move {
        let _permit = permit;
        for part in text.as_bytes().chunks(PART_BYTES) {
            let part = Ok::<_, Infallible>(Bytes::copy_from_slice(part));
            if sender.send(part).await.is_err() {
                break;
            }
        }
    }));
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        parts.poll_recv(context)
    }))
}
