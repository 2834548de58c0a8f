//! Lets our threads call Python, but not while it shuts down, which would abort the process.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

static CLOSED: AtomicBool = AtomicBool::new(false);
static ATTACHED: AtomicUsize = AtomicUsize::new(0);

/// For a forked process, whose count includes threads that it does not have.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Runs `call`, which must be brief, unless Python is about to end.
pub fn attach<T>(call: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    ATTACHED.fetch_add(1, Ordering::SeqCst);
    let is_open = !CLOSED.load(Ordering::SeqCst);
    let result = is_open.then(|| Python::try_attach(call)).flatten();
    ATTACHED.fetch_sub(1, Ordering::SeqCst);
    result
}

/// Run by `atexit`.
#[pyfunction]
pub fn close(py: Python<'_>) {
    CLOSED.store(true, Ordering::SeqCst);
    let start = Instant::now();
    py.detach(|| {
        while ATTACHED.load(Ordering::SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}
