//! Bounds the notifications that wait to be posted, which the server takes one at a time.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// With this much waiting, the next notification waits too, and with it all that the client writes.
const MAX_BYTES: u32 = 16 << 20;
/// About what a waiting task takes besides its message.
const TASK_BYTES: usize = 1024;

pub struct Queue {
    /// A permit for each byte.
    room: Arc<Semaphore>,
    progress: Notify,
    closed: CancellationToken,
}

impl Queue {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            room: Arc::new(Semaphore::new(MAX_BYTES as usize)),
            progress: Notify::new(),
            closed: CancellationToken::new(),
        })
    }

    /// Waits for room. A message that is larger than the queue waits until that is empty.
    pub async fn place_for(&self, bytes: usize) -> OwnedSemaphorePermit {
        let bytes = (bytes + TASK_BYTES).min(MAX_BYTES as usize) as u32;
        let place = Arc::clone(&self.room).acquire_many_owned(bytes).await;
        place.expect("the semaphore is never closed")
    }

    /// Says that the server has taken a message.
    pub fn note_progress(&self) {
        self.progress.notify_waiters();
    }

    /// Says that no more will be added.
    pub fn close(&self) {
        self.closed.cancel();
    }

    /// Waits until it is closed and empty. False if the server takes nothing for `stall_limit`.
    pub async fn drained(self: Arc<Self>, stall_limit: Duration) -> bool {
        let empty = async {
            self.closed.cancelled().await;
            self.room.acquire_many(MAX_BYTES).await
        };
        let stalled =
            async { while timeout(stall_limit, self.progress.notified()).await.is_ok() {} };
        tokio::select! {
            _ = empty => true,
            () = stalled => false,
        }
    }
}
