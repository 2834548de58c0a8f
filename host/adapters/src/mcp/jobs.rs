//! Tasks that judge one side's messages beside the relay's loop, and hand them back in order.
//!
//! A job that asks a person gives up its place, so that it holds up no other.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

/// An interceptor's deadline includes the wait for one of its stores, of which it has 32 by
/// default. A burst of messages must therefore wait here, where no deadline runs.
const MAX_RUNNING: usize = 16;
/// With this many messages or bytes under way, no more are read from that side.
const MAX_JOBS: usize = 4096;
const MAX_BYTES: usize = 128 << 20;

pub struct Jobs<T> {
    /// A job counts as under way until the loop has taken its output.
    count: usize,
    bytes: usize,
    running: Arc<Semaphore>,
    /// Closes when every job so far has ended or given up its place.
    last_place: Option<oneshot::Receiver<()>>,
    /// The parent of every job's token.
    cancel_all: CancellationToken,
    sender: UnboundedSender<Finished<T>>,
    finished: UnboundedReceiver<Finished<T>>,
}

struct Finished<T> {
    output: Option<T>,
    cancel: CancellationToken,
    bytes: usize,
}

/// When a job may start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    AtOnce,
    AfterEarlierJobs,
}

impl<T: Send + 'static> Jobs<T> {
    pub fn new() -> Self {
        let (sender, finished) = mpsc::unbounded_channel();
        Self {
            count: 0,
            bytes: 0,
            running: Arc::new(Semaphore::new(MAX_RUNNING)),
            last_place: None,
            cancel_all: CancellationToken::new(),
            sender,
            finished,
        }
    }

    /// Starts `work` on a message of `bytes`. Its output is `on_panic` if it panics. Dropping the
    /// guard cancels it.
    pub fn spawn(
        &mut self,
        start: Start,
        bytes: usize,
        work: impl Future<Output = T> + Send + 'static,
        on_panic: T,
    ) -> DropGuard {
        self.count += 1;
        self.bytes += bytes;
        let (place, released) = oneshot::channel::<()>();
        let earlier = self.last_place.replace(released);
        let earlier = async {
            if let Some(earlier) = earlier {
                earlier.await.ok();
            }
        }
        .shared();
        let (cancel, sender) = (self.cancel_all.child_token(), self.sender.clone());
        let (guard, running) = (cancel.clone().drop_guard(), Arc::clone(&self.running));
        // Boxed, since each future that wraps it would otherwise hold a copy of its state.
        let work = AssertUnwindSafe(work).catch_unwind().boxed();
        tokio::spawn(async move {
            if start == Start::AfterEarlierJobs {
                earlier.clone().await;
            }
            let (asked, mut place) = (CancellationToken::new(), Some(place));
            let give_way = async {
                asked.cancelled().await;
                earlier.clone().await;
                place.take();
                std::future::pending().await
            };
            let work = cancel.run_until_cancelled(run(work, running, asked.clone()));
            let output = tokio::select! {
                output = work => output,
                never = give_way => never,
            };
            earlier.await;
            let output = output.map(|output| output.unwrap_or(on_panic));
            let finished = Finished {
                output,
                cancel,
                bytes,
            };
            sender.send(finished).ok();
            drop(place);
        });
        guard
    }

    /// Waits for a job to end. It has no output if it was cancelled, even after it had finished.
    pub async fn next(&mut self) -> Option<T> {
        let job = self.finished.recv().await?;
        self.count -= 1;
        self.bytes -= job.bytes;
        job.output.filter(|_| !job.cancel.is_cancelled())
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_full(&self) -> bool {
        self.count >= MAX_JOBS || self.bytes >= MAX_BYTES
    }

    /// Cancels every job, and waits until each has ended.
    pub async fn cancel_all(&mut self) {
        self.cancel_all.cancel();
        while !self.is_empty() {
            self.next().await;
        }
    }
}

/// Runs `work` under a permit. If it asks a person, the permit is freed and `asked` is cancelled.
async fn run<F: Future>(work: F, running: Arc<Semaphore>, asked: CancellationToken) -> F::Output {
    let permit = Mutex::new(running.acquire_owned().await.ok());
    hookcell::before_each_question(work, move || {
        permit.lock().take();
        asked.cancel();
        Ok(())
    })
    .await
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::sync::oneshot;

    use super::{Jobs, MAX_BYTES, MAX_JOBS, Start};

    #[tokio::test]
    async fn a_job_that_panics_still_has_an_output() {
        let mut jobs = Jobs::new();
        let _job = jobs.spawn(Start::AtOnce, 0, async { panic!("a bug") }, "failed");
        assert_eq!((jobs.next().await, jobs.is_empty()), (Some("failed"), true));
    }

    #[tokio::test]
    async fn a_job_that_is_cancelled_after_it_finished_has_no_output() {
        let mut jobs = Jobs::new();
        let job = jobs.spawn(Start::AtOnce, 0, async { "done" }, "failed");
        while jobs.finished.is_empty() {
            tokio::task::yield_now().await;
        }
        assert!(!jobs.is_empty());
        drop(job);
        assert_eq!((jobs.next().await, jobs.is_empty()), (None, true));
    }

    #[tokio::test]
    async fn outputs_keep_their_order_around_a_cancelled_job() {
        let (mut jobs, (last_ran, wait)) = (Jobs::new(), oneshot::channel());
        let _first = jobs.spawn(Start::AtOnce, 0, async { wait.await.unwrap() }, 0);
        drop(jobs.spawn(Start::AtOnce, 0, pending(), 0));
        let last = async { last_ran.send(1).map_or(0, |()| 3) };
        let _last = jobs.spawn(Start::AtOnce, 0, last, 0);
        for expected in [Some(1), None, Some(3)] {
            assert_eq!(jobs.next().await, expected);
        }
    }

    #[tokio::test]
    async fn jobs_are_full_at_either_limit() {
        for sizes in [vec![0; MAX_JOBS], vec![MAX_BYTES - 1, 1]] {
            let mut jobs = Jobs::new();
            for bytes in sizes {
                assert!(!jobs.is_full());
                jobs.spawn(Start::AtOnce, bytes, async {}, ()).disarm();
            }
            assert!(jobs.is_full());
            jobs.next().await;
            assert!(!jobs.is_full());
        }
    }
}
