//! Turns signals into the cancellation that the servers understand.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// Catches `kinds` from now on. The first to arrive cancels the token, and is the task's output.
pub fn cancel_on(kinds: &[SignalKind]) -> io::Result<(CancellationToken, JoinHandle<SignalKind>)> {
    let listeners = kinds.iter().map(|&kind| Ok((kind, signal(kind)?)));
    let mut listeners = listeners.collect::<io::Result<Vec<_>>>()?;
    let first = poll_fn(move |context| {
        let mut listeners = listeners.iter_mut();
        listeners
            .find_map(|(kind, listener)| listener.poll_recv(context).is_ready().then_some(*kind))
            .map_or(Poll::Pending, Poll::Ready)
    });
    let token = CancellationToken::new();
    let cancel = token.clone();
    let task = tokio::spawn(async move {
        let kind = first.await;
        cancel.cancel();
        kind
    });
    Ok((token, task))
}

/// Whether this process was started with `kind` ignored. Only Linux tells that without unsafe code.
pub fn is_ignored(kind: SignalKind) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| (mask >> (kind.as_raw_value() - 1)) & 1 == 1)
}
