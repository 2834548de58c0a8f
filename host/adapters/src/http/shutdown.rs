//! The two stages in which a server stops.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::{info, warn};

/// After the drain limit: the time for the last refusals to be sent, and for their questions to
/// leave the approval queue.
const REFUSAL_TIME: Duration = Duration::from_secs(1);

/// First a server takes no new request. Then, at a limit, it refuses those still under way.
/// Clones share both stages.
#[derive(Clone)]
pub struct Shutdown {
    pub(super) begun: CancellationToken,
    overdue: CancellationToken,
    drain_limit: Duration,
}

impl Shutdown {
    /// It begins when `begun` is cancelled. Requests under way then have `drain_limit` to finish.
    pub fn new(begun: CancellationToken, drain_limit: Duration) -> Self {
        Self {
            begun,
            overdue: CancellationToken::new(),
            drain_limit,
        }
    }

    /// Runs a request's work. `None` if it was dropped at the drain limit, and must be refused.
    pub async fn unless_overdue<F: Future>(&self, work: F) -> Option<F::Output> {
        self.overdue.run_until_cancelled(work).await
    }

    /// Runs work that has no end of its own. `None` if it was dropped because the shutdown began.
    pub async fn unless_begun<F: Future>(&self, work: F) -> Option<F::Output> {
        self.begun.run_until_cancelled(work).await
    }

    pub(super) async fn drain(&self, connections: TaskTracker) {
        info!("draining");
        connections.close();
        let closed = tokio::time::timeout(self.drain_limit, connections.wait());
        if closed.await.is_err() {
            warn!("some emissions outlasted --drain-seconds, and are refused");
            self.overdue.cancel();
            tokio::time::sleep(REFUSAL_TIME).await;
        }
        info!("stopped");
    }
}
