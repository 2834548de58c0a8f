//! Python callables as resolvers, sinks and listeners.

use std::sync::Arc;
use std::time::Duration;

use hookcell::{
    ApprovalRequest, BoxError, Event, Json, Record, RecordSink, Resolution, Resolver, async_trait,
    printable,
};
use parking_lot::Mutex;
use pyo3::prelude::*;
use tokio::sync::oneshot;

use crate::interpreter::attach;
use crate::job::CALLER;

/// How long a sink may hold up a verdict.
const SINK_TIMEOUT: Duration = Duration::from_secs(30);

/// A function of JSON text, the job's caller and a [`Reply`]. It starts the user's callable on a
/// thread of Python's own, which can be left running at exit.
pub struct Callback(Arc<Py<PyAny>>);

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

impl Callback {
    pub fn new(function: Py<PyAny>) -> Self {
        Self(Arc::new(function))
    }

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

#[async_trait]
impl Resolver for Callback {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let answer = self.call(serde_json::to_string(request)?).await?;
        Ok(Resolution::from_json(&Json::parse(answer)?))
    }
}

#[async_trait]
impl RecordSink for Callback {
    async fn record(&self, record: &Record) -> Result<(), BoxError> {
        let written = self.call(serde_json::to_string(record)?);
        tokio::time::timeout(SINK_TIMEOUT, written).await?.map(drop)
    }
}

/// Calls `log` with a level of `logging` and a line. Guests' logs may hold payload, and are left out.
pub fn listener(log: Py<PyAny>) -> impl Fn(Event<'_>) + Send + Sync {
    const INFO: u8 = 20;
    const WARNING: u8 = 30;
    move |event| {
        let (level, line) = match event {
            Event::Compiling { name, .. } => {
                (INFO, format!("compiling {name}; later runs reuse it"))
            }
            Event::Reloaded => (INFO, "the policy was reloaded".to_owned()),
            Event::ReloadFailed { error } => {
                (WARNING, format!("the old policy stays in force: {error}"))
            }
            Event::Fault { text } => (WARNING, text.to_owned()),
            _ => return,
        };
        attach(|py| log.call1(py, (level, &*printable(&line))).ok());
    }
}
