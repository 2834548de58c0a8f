//! Bounds on the time and memory that clients can take up.

use std::convert::Infallible;
use std::num::NonZeroU16;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use http_body_util::{BodyExt, Limited};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::time::timeout;

use super::capacity::{Capacity, Full, Permit, SharedPermit};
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

/// What clients may take up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most requests at once, apart from those that have asked a person.
    pub max_concurrent: NonZeroU16,
    /// The most requests that have asked a person.
    pub max_waiting: NonZeroU16,
    /// The most bytes in the bodies of each of those two groups.
    pub max_body_bytes: usize,
    /// How long a connection may go without a whole request head.
    pub idle: Duration,
}

impl Limits {
    /// The room for requests that have asked nobody.
    pub fn running(&self) -> Capacity {
        Capacity::new(self.max_concurrent.get().into(), self.max_body_bytes)
    }

    /// The room for requests that have asked a person.
    pub fn waiting(&self) -> Capacity {
        Capacity::new(self.max_waiting.get().into(), self.max_body_bytes)
    }
}

/// Takes the file descriptors that the system allows. The usual 1,024 are too few for a proxy,
/// which needs two for each call.
pub fn raise_descriptor_limit() {
    /// macOS refuses more, also where its hard limit is infinite.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(WANTED, |most| most.min(WANTED));
    if current.is_some_and(|current| current < wanted) {
        let current = Some(wanted);
        setrlimit(Resource::Nofile, Rlimit { current, maximum }).ok();
    }
}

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

/// Reads a refused body, within limits. Many clients read no answer until they have sent everything,
/// and would see only a broken pipe.
pub async fn discard(body: &mut Body) {
    if body.size_hint().lower() <= MAX_DISCARDED_BYTES as u64 {
        let mut rest = Limited::new(body, MAX_DISCARDED_BYTES);
        let drain = async { while let Some(Ok(_)) = rest.frame().await {} };
        timeout(DISCARD_TIMEOUT, drain).await.ok();
    }
}

/// A body that keeps its request's bytes counted until the client has taken it, or the time for that
/// has run out. Send it with a `Content-Length`, so that a client can tell if it was cut short.
pub fn response_body(text: Bytes, permit: SharedPermit) -> Body {
    if text.len() <= PART_BYTES {
        return text.into();
    }
    permit.keep_only_bytes();
    let (sender, mut parts) = tokio::sync::mpsc::channel(1);
    tokio::spawn(timeout(BODY_TIMEOUT, async move {
        let _permit = permit;
        for part in text.chunks(PART_BYTES) {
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
