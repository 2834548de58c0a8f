//! Runs futures for Python, with the GIL released.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hookcell::executor::{self, fork_safe};
use parking_lot::Mutex;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use crate::interpreter;

/// How long Ctrl-C may go unnoticed during a wait.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

tokio::task_local! {
    /// What the Python side knows of whoever started this job. Callbacks get it back.
    pub static CALLER: Arc<Py<PyAny>>;
}

fn runtime(py: Python<'_>) -> PyResult<&'static Runtime> {
    interpreter::follow_forks(py)?;
    Ok(executor::shared()?)
}

/// Runs `future` on this thread. An exception from a signal handler drops it.
pub fn block_on<T: Send>(py: Python<'_>, future: impl Future<Output = T> + Send) -> PyResult<T> {
    let runtime = runtime(py)?;
    let _entered = runtime.enter();
    let mut future = pin!(fork_safe(future));
    loop {
        let slice = async { timeout(SIGNAL_CHECK, &mut future).await };
        match py.detach(|| runtime.block_on(slice)) {
            Ok(output) => return Ok(output),
            Err(_) => py.check_signals()?,
        }
    }
}

/// A job's result, which becomes a Python object once the GIL is held.
type Output = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;

/// Work that is run once: by `wait`, or by `poll` and then `start`.
#[pyclass(frozen)]
pub struct Job {
    work: Mutex<Option<BoxFuture<'static, Output>>>,
    started: Mutex<Option<AbortHandle>>,
}

impl Job {
    pub fn new<T>(work: impl Future<Output = T> + Send + 'static) -> Self
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let work = work.map(|value| -> Output { Box::new(move |py| value.into_py_any(py)) });
        Self {
            work: Mutex::new(Some(work.boxed())),
            started: Mutex::new(None),
        }
    }

    fn take(&self) -> BoxFuture<'static, Output> {
        self.work.lock().take().expect("a job runs once")
    }
}

#[pymethods]
impl Job {
    fn wait(&self, py: Python<'_>, caller: Py<PyAny>) -> PyResult<Py<PyAny>> {
        block_on(py, CALLER.scope(Arc::new(caller), self.take()))?(py)
    }

    /// Runs the work on this thread until it has to wait, and gives `(result,)` if it ends first.
    /// Most work does, for less than it costs to wake another thread.
    fn poll(&self, py: Python<'_>, caller: Py<PyAny>) -> PyResult<Option<(Py<PyAny>,)>> {
        let _entered = runtime(py)?.enter();
        let mut work = self.take();
        let first = CALLER.scope(Arc::new(caller), fork_safe(&mut work));
        if let Some(output) = py.detach(|| first.now_or_never()) {
            return Ok(Some((output(py)?,)));
        }
        *self.work.lock() = Some(work);
        Ok(None)
    }

    /// Calls `done` from another thread, with `(result,)`, or with `None` after a panic.
    fn start(&self, py: Python<'_>, caller: Py<PyAny>, done: Py<PyAny>) -> PyResult<()> {
        let work = CALLER.scope(Arc::new(caller), fork_safe(self.take()));
        let task = runtime(py)?.spawn(async move {
            let output = AssertUnwindSafe(work).catch_unwind().await.ok();
            // Waiting for the GIL on a worker would hold up other emissions.
            tokio::task::spawn_blocking(move || {
                interpreter::attach(|py| {
                    let result = output.and_then(|output| Some((output(py).ok()?,)));
                    if let Err(error) = done.call1(py, (result,)) {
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
