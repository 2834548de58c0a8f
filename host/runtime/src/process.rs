//! Keeps a host usable in a forked copy of its process.
//!
//! A child has none of its parent's threads, and shares the parent's open files and sockets. So
//! threads and connections are kept in a [`PerProcess`], and each process makes its own.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

/// Longer than SQLite waits for its lock, which is the longest that work delays a fork.
const LONGEST_PAUSE: Duration = Duration::from_secs(6);
/// Waiting is done by sleeping, since a lock's queue of waiters would be copied into the child.
const RETRY: Duration = Duration::from_micros(200);

static GENERATION: AtomicUsize = AtomicUsize::new(0);
/// Threads that are about to fork.
static FORKING: AtomicUsize = AtomicUsize::new(0);
/// How many [`ForkGuard`]s exist.
static WORKING: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between the first process that asked and this one.
pub(crate) fn generation() -> usize {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
        FORKING.store(0, Ordering::SeqCst);
        WORKING.store(0, Ordering::SeqCst);
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handler only writes to atomics, which a child may do right after a fork.
        #[expect(unsafe_code, reason = "noticing a fork has no safe form")]
        let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        assert_eq!(status, 0, "out of memory");
    });
    GENERATION.load(Ordering::Relaxed)
}

/// A value that each process makes for itself, on first use.
///
/// An inherited value is neither used nor dropped: that could wait for a thread that is gone, or
/// write to a connection that the parent still uses.
pub(crate) struct PerProcess<T>(Link<T>);

/// A list with one value for each generation.
struct Link<T> {
    value: OnceLock<T>,
    next: OnceLock<Box<Self>>,
}

impl<T> Link<T> {
    const fn new() -> Self {
        Self {
            value: OnceLock::new(),
            next: OnceLock::new(),
        }
    }
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Link::new())
    }

    fn own(&self) -> &OnceLock<T> {
        let link = (0..generation()).fold(&self.0, |link, _| {
            link.next.get_or_init(|| Box::new(Link::new()))
        });
        &link.value
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.own().get_or_init(make)
    }

    /// Threads that come at the same time may each call `make`. One value is kept.
    pub fn get_or_try_init<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        match self.own().get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.get_or_init(|| value)),
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let mut link = Some(&mut self.0);
        for _ in 0..generation() {
            let Some(Link { value, next }) = link else {
                return;
            };
            std::mem::forget(value.take());
            link = next.get_mut().map(Box::as_mut);
        }
    }
}

/// While it exists, [`before_fork`] waits. A lock that is held at a fork stays locked in the child.
pub(crate) struct ForkGuard {
    generation: usize,
}

impl ForkGuard {
    /// Waits for any fork that is under way.
    pub fn new() -> Self {
        loop {
            if let Some(guard) = Self::try_new() {
                return guard;
            }
            std::thread::sleep(RETRY);
        }
    }

    /// `None` while a fork is under way. A thread that may hold a guard must not wait for another.
    pub fn try_new() -> Option<Self> {
        let generation = generation();
        WORKING.fetch_add(1, Ordering::SeqCst);
        let guard = Self { generation };
        (FORKING.load(Ordering::SeqCst) == 0).then_some(guard)
    }
}

impl Drop for ForkGuard {
    fn drop(&mut self) {
        if self.generation == generation() {
            WORKING.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

/// Runs `future` so that [`before_fork`] lets a fork happen only between two of its polls.
pub async fn fork_safe<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|context| {
        let _guard = ForkGuard::new();
        future.as_mut().poll(context)
    })
    .await
}

/// Stops other threads' work at a point where it holds no lock, until [`after_fork_in_parent`].
pub fn before_fork() {
    generation();
    FORKING.fetch_add(1, Ordering::SeqCst);
    let start = Instant::now();
    while WORKING.load(Ordering::SeqCst) > 0 && start.elapsed() < LONGEST_PAUSE {
        std::thread::sleep(RETRY);
    }
}

/// Lets the work that [`before_fork`] stopped go on.
pub fn after_fork_in_parent() {
    let fewer = |forking: usize| forking.checked_sub(1);
    FORKING
        .fetch_update(Ordering::SeqCst, Ordering::SeqCst, fewer)
        .ok();
}
