//! Tasks that run beside the relay's loop, and hand their output back to it.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

pub struct Jobs<T> {
    tracker: TaskTracker,
    /// The parent of every job's token.
    cancel_all: CancellationToken,
    sender: UnboundedSender<Finished<T>>,
    finished: UnboundedReceiver<Finished<T>>,
}

struct Finished<T> {
    output: Option<T>,
    cancel: CancellationToken,
    /// A job counts as under way until the loop has taken its output.
    _tracked: TaskTrackerToken,
}

impl<T: Send + 'static> Jobs<T> {
    pub fn new() -> Self {
        let (sender, finished) = mpsc::unbounded_channel();
        Self {
            tracker: TaskTracker::new(),
            cancel_all: CancellationToken::new(),
            sender,
            finished,
        }
    }

    /// Starts `work`, whose output is `on_panic` if it panics. Dropping the guard cancels it.
    pub fn spawn(&self, work: impl Future<Output = T> + Send + 'static, on_panic: T) -> DropGuard {
        let (cancel, sender) = (self.cancel_all.child_token(), self.sender.clone());
        let (guard, _tracked) = (cancel.clone().drop_guard(), self.tracker.token());
        tokio::spawn(async move {
            let work = AssertUnwindSafe(work).catch_unwind();
            let output = cancel.run_until_cancelled(work).await;
            let output = output.map(|output| output.unwrap_or(on_panic));
            sender
                .send(Finished {
                    output,
                    cancel,
                    _tracked,
                })
                .ok();
        });
        guard
    }

    /// Waits for a job to end. It has no output if it was cancelled, even after it had finished.
    pub async fn next(&mut self) -> Option<T> {
        let job = self.finished.recv().await?;
        job.output.filter(|_| !job.cancel.is_cancelled())
    }

    /// How many are under way.
    pub fn count(&self) -> usize {
        self.tracker.len()
    }

    /// Cancels every job, and waits until each has ended.
    pub async fn cancel_all(&mut self) {
        self.cancel_all.cancel();
        while !self.tracker.is_empty() {
            self.next().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Jobs;

    #[tokio::test]
    async fn a_job_that_panics_still_has_an_output() {
        let mut jobs = Jobs::new();
        let _job = jobs.spawn(async { panic!("a bug") }, "failed");
        assert_eq!((jobs.next().await, jobs.count()), (Some("failed"), 0));
    }

    #[tokio::test]
    async fn a_job_that_is_cancelled_after_it_finished_has_no_output() {
        let mut jobs = Jobs::new();
        let job = jobs.spawn(async { "done" }, "failed");
        while jobs.finished.is_empty() {
            tokio::task::yield_now().await;
        }
        assert_eq!(jobs.count(), 1);
        drop(job);
        assert_eq!((jobs.next().await, jobs.count()), (None, 0));
    }
}
