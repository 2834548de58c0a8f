//! Python callables as the facade's callbacks.

use std::sync::Arc;

use hookcell::facade::{self, Level, LogLine};
use hookcell::{BoxError, async_trait};
use parking_lot::Mutex;
use pyo3::prelude::*;
use tokio::sync::oneshot;

use crate::interpreter::attach;
use crate::job::CALLER;

/// A function of JSON text, the job's caller and a [`Reply`]. It starts the user's callable on a
/// thread of Python's own, which can be left running at exit.
struct Callback(Arc<Py<PyAny>>);

/// Takes a callable's answer.
#[pyclass(frozen)]
pub struct Reply(Mutex<Option<oneshot::Sender<Result<String, String>>>>);

#[pymethods]
impl Reply {
    /// With `failed`, `text` says why, in words that hold no payload.
    fn send(&self, text: String, failed: bool) {
        if let Some(sender) = self.0.lock().take() {
            sender.send(if failed { Err(text) } else { Ok(text) }).ok();
        }
    }
}

pub fn callback(function: Py<PyAny>) -> Arc<dyn facade::Callback> {
    Arc::new(Callback(Arc::new(function)))
}

#[async_trait]
impl facade::Callback for Callback {
    async fn call(&self, argument: String) -> Result<String, BoxError> {
        let (function, caller) = (Arc::clone(&self.0), CALLER.try_get().ok());
        let (sender, answer) = oneshot::channel();
        let start = move |py: Python<'_>| {
            let reply = Reply(Mutex::new(Some(sender)));
            function
                .call1(py, (argument, caller.as_deref(), reply))
                .is_ok()
        };
        // Waiting for the GIL on a worker would hold up other emissions.
        match tokio::task::spawn_blocking(move || attach(start)).await? {
            Some(true) => Ok(answer.await??),
            _ => Err("Python could not start it".into()),
        }
    }
}

/// Calls `log` with a level of `logging`, the name of a guest or `None`, and a text.
pub fn logger(log: Py<PyAny>) -> Arc<dyn Fn(LogLine) + Send + Sync> {
    const INFO: u8 = 20;
    const WARNING: u8 = 30;
    Arc::new(move |line| {
        let level = match line.level {
            Level::Info => INFO,
            Level::Warning => WARNING,
        };
        attach(|py| log.call1(py, (level, line.guest, line.text)).is_ok());
    })
}
