//! Follows the interpreter's life: its forks, and its end, when a call from our threads would abort it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use hookcell::executor;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::IntoPyDict;

static CLOSED: AtomicBool = AtomicBool::new(false);
static ATTACHED: AtomicUsize = AtomicUsize::new(0);

/// A handler of `logging` that is stuck must not keep the program from ending.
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
    // Python aborts if it closes standard input while a thread waits there, as a resolver may in
    // `input()`. A reference that is never given back keeps it open.
    if let Ok(sys) = py.import("sys") {
        std::mem::forget(["stdin", "__stdin__"].map(|name| sys.getattr(name)));
    }
    let start = Instant::now();
    py.detach(|| {
        while ATTACHED.load(Ordering::SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}

/// Has Python tell the runtime of each fork from now on.
pub fn follow_forks(py: Python<'_>) -> PyResult<()> {
    static REGISTERED: PyOnceLock<()> = PyOnceLock::new();
    let register = || {
        let hooks = [
            ("before", wrap_pyfunction!(before_fork, py)?),
            (
                "after_in_parent",
                wrap_pyfunction!(after_fork_in_parent, py)?,
            ),
            ("after_in_child", wrap_pyfunction!(after_fork_in_child, py)?),
        ];
        let hooks = hooks.into_py_dict(py)?;
        let os = py.import("os")?;
        os.call_method("register_at_fork", (), Some(&hooks))
            .map(drop)
    };
    REGISTERED.get_or_try_init(py, register).copied()
}

/// The work that it waits for may need the GIL.
#[pyfunction]
fn before_fork(py: Python<'_>) {
    py.detach(executor::before_fork);
}

#[pyfunction]
fn after_fork_in_parent() {
    executor::after_fork_in_parent();
}

#[pyfunction]
fn after_fork_in_child() -> PyResult<()> {
    ATTACHED.store(0, Ordering::SeqCst);
    Ok(executor::after_fork_in_child()?)
}
