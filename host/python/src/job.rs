//! Runs futures for Python, with the GIL released.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;
use tokio::time::timeout;

/// How long Ctrl-C may go unnoticed during a wait.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

tokio::task_local! {
    /// What the Python side knows of whoever started this job. Callbacks get it back.
    pub static CALLER: Arc<Py<PyAny>>;
}

/// A forked process has none of its parent's threads, so no deadline would ever come.
fn runtime() -> PyResult<&'static Runtime> {
    static STARTED: LazyLock<(u32, Runtime)> = LazyLock::new(|| {
        (
            std::process::id(),
            hookcell::executor::multi_threaded().expect("threads can be started"),
        )
    });
    match &*STARTED {
        (process, runtime) if *process == std::process::id() => Ok(runtime),
        _ => Err(PyRuntimeError::new_err(
            "hookcell was started before this process was forked: load hosts after the fork, or use the spawn method",
        )),
    }
}

/// Runs `future` on this thread. An exception from a signal handler drops it.
pub fn block_on<T: Send>(py: Python<'_>, future: impl Future<Output = T> + Send) -> PyResult<T> {
    let runtime = runtime()?;
    let _entered = runtime.enter();
    let mut future = pin!(future);
    loop {
        let slice = async { timeout(SIGNAL_CHECK, &mut future).await };
        match py.detach(|| runtime.block_on(slice)) {
            Ok(output) => return Ok(output),
            Err(_) => py.check_signals()?,
        }
    }
}

/// Work that ends in JSON text. It is run once, by `wait` or by `start`.
#[pyclass(frozen)]
pub struct Job {
    work: Mutex<Option<BoxFuture<'static, String>>>,
    started: Mutex<Option<AbortHandle>>,
}

impl Job {
    pub fn new(work: impl Future<Output = String> + Send + 'static) -> Self {
        Self {
            work: Mutex::new(Some(work.boxed())),
            started: Mutex::new(None),
        }
    }

    fn take(&self, caller: Py<PyAny>) -> impl Future<Output = String> + Send + use<> {
        CALLER.scope(
            Arc::new(caller),
            self.work.lock().take().expect("a job runs once"),
        )
    }
}

#[pymethods]
impl Job {
    fn wait(&self, py: Python<'_>, caller: Py<PyAny>) -> PyResult<String> {
        block_on(py, self.take(caller))
    }

    /// Calls `done` from another thread, with the text, or with `None` after a panic.
    fn start(&self, caller: Py<PyAny>, done: Py<PyAny>) -> PyResult<()> {
        let work = AssertUnwindSafe(self.take(caller)).catch_unwind();
        let task = runtime()?.spawn(async move {
            let text = work.await.ok();
            // Waiting for the GIL on a worker would hold up other emissions.
            tokio::task::spawn_blocking(move || {
                crate::interpreter::attach(|py| {
                    if let Err(error) = done.call1(py, (text,)) {
                        error.write_unraisable(py, None);
                    }
                })
            });
        });
        *self.started.lock() = Some(task.abort_handle());
        Ok(())
    }

    fn cancel(&self) {
        self.started.lock().iter().for_each(AbortHandle::abort);
    }
}
