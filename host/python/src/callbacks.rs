//! Python callables as resolvers, sinks and listeners.

use std::sync::Arc;

use hookcell::{
    ApprovalRequest, BoxError, Event, Json, Record, RecordSink, Resolution, Resolver, async_trait,
    printable,
};
use pyo3::prelude::*;

use crate::job::CALLER;

/// A function of JSON text and the job's caller, which returns JSON text. It may block.
pub struct Callback(Arc<Py<PyAny>>);

impl Callback {
    pub fn new(function: Py<PyAny>) -> Self {
        Self(Arc::new(function))
    }

    async fn call(&self, argument: String) -> Result<String, BoxError> {
        let (function, caller) = (Arc::clone(&self.0), CALLER.try_get()?);
        let call = move |py: Python<'_>| {
            let answer = function.call1(py, (argument, &*caller));
            answer.and_then(|text| text.extract(py)).map_err(|error| {
                // An exception's text may quote the payload.
                let name = error.get_type(py).name().map(|name| name.to_string());
                format!("it raised {}", name.unwrap_or_default())
            })
        };
        let answer = tokio::task::spawn_blocking(move || Python::try_attach(call)).await?;
        Ok(answer.ok_or("Python is shutting down")??)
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
        self.call(serde_json::to_string(record)?).await.map(drop)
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
        Python::try_attach(|py| log.call1(py, (level, &*printable(&line))).ok());
    }
}
