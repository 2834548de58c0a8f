//! `hookcell._native`. Values cross as JSON text, and the Python modules give them their types.

mod callbacks;
mod interpreter;
mod job;
mod step;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookcell::{Agent, Blocked, Config, Json, Outcome, Verdict};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use serde::Serialize;
use tokio::sync::Mutex;

use self::callbacks::Callback;
use self::job::Job;

pyo3::create_exception!(
    hookcell,
    LoadError,
    PyException,
    "A policy could not be loaded."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Gate, Host, Job, LoadError, Session, Standalone, load};
    #[pymodule_export]
    use super::{callbacks::Reply, interpreter::close};
}

/// What `Outcome` is made from. A blocked action has `error` in place of `target`.
#[derive(Serialize)]
struct Report<'a> {
    verdict: &'a Verdict,
    record: &'a hookcell::Record,
    rewritten: bool,
    notices: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("verdicts, records and targets are JSON")
}

fn report(outcome: Outcome) -> String {
    let Some(target) = outcome.target() else {
        return blocked(outcome.into_target().expect_err("it has no target"));
    };
    text(&Report {
        verdict: outcome.verdict(),
        record: outcome.record(),
        rewritten: outcome.is_rewritten(),
        notices: outcome.notices().collect(),
        target: Some(target),
        error: None,
    })
}

fn blocked(blocked: Blocked) -> String {
    text(&Report {
        verdict: blocked.verdict(),
        record: blocked.record(),
        rewritten: false,
        notices: blocked.notices().collect(),
        target: None,
        error: Some(blocked.to_string()),
    })
}

#[pyfunction]
#[pyo3(signature = (*, config, plugins, resolver, sink, listener, watch))]
fn load(
    py: Python<'_>,
    config: Option<PathBuf>,
    plugins: Option<PathBuf>,
    resolver: Option<Py<PyAny>>,
    sink: Option<Py<PyAny>>,
    listener: Py<PyAny>,
    watch: bool,
) -> PyResult<Host> {
    // A reload must find the same files, wherever the program has moved to.
    let absolute = |path: Option<PathBuf>| path.map(std::path::absolute).transpose();
    let (config, plugins) = (absolute(config)?, absolute(plugins)?);
    let read = move || match (&config, &plugins) {
        (Some(file), _) => Config::from_file(file),
        (None, Some(directory)) => Ok(Config::from_dir(directory)),
        (None, None) => Ok(Config::default_policy()),
    };
    let mut builder = hookcell::Host::builder_with(read)
        .without_signal_handlers()
        .on_event(callbacks::listener(listener));
    if let Some(resolver) = resolver {
        builder = builder.resolver(Callback::new(resolver));
    }
    if let Some(sink) = sink {
        builder = builder.sink(Callback::new(sink));
    }
    if watch {
        builder = builder.watch(Duration::from_millis(500));
    }
    job::block_on(py, builder.load())?
        .map(Host)
        .map_err(load_error)
}

fn load_error(error: hookcell::LoadError) -> PyErr {
    LoadError::new_err(error.to_string())
}

#[pyclass(frozen)]
struct Host(hookcell::Host);

#[pymethods]
impl Host {
    fn session(&self, id: &str, agent: &str, framework: &str) -> Session {
        Session(self.0.session_for(Agent::new(agent, framework), id))
    }

    fn stored_session(&self, id: &str, agent: &str, framework: &str) -> Session {
        Session(self.0.stored_session(Agent::new(agent, framework), id))
    }

    fn emit(&self, context: Vec<u8>) -> Job {
        let host = self.0.clone();
        Job::new(async move { report(host.emit_json(&context).await) })
    }

    fn standalone(&self) -> Vec<Standalone> {
        self.0.standalone().into_iter().map(Standalone).collect()
    }

    fn reload(&self, py: Python<'_>) -> PyResult<()> {
        job::block_on(py, self.0.reload())?.map_err(load_error)
    }

    fn warnings(&self) -> Vec<String> {
        self.0.config().warnings.clone()
    }
}

#[pyclass(frozen)]
struct Session(hookcell::Session);

#[pymethods]
impl Session {
    fn emit(&self, point: &str, members: Option<String>) -> PyResult<Job> {
        let (session, point) = (self.0.clone(), step::point(point)?);
        Ok(Job::new(async move {
            report(session.emit(step::read(point, members)).await)
        }))
    }

    fn stream(&self, model: &str, hold_back: Option<usize>, step: Option<usize>) -> Gate {
        let mut gate = self.0.stream(model);
        if let Some(bytes) = hold_back {
            gate = gate.hold_back(bytes);
        }
        if let Some(bytes) = step {
            gate = gate.step(bytes);
        }
        Gate(Arc::new(Mutex::new(Some(gate))))
    }
}

/// Each job gives `{"released", "response"}`, the report of a deny, or `null` if it has ended.
#[pyclass(frozen)]
struct Gate(Arc<Mutex<Option<hookcell::StreamGate>>>);

fn released(released: String, response: Option<Json>) -> String {
    #[derive(Serialize)]
    struct Released {
        released: String,
        response: Option<Json>,
    }
    text(&Released { released, response })
}

#[pymethods]
impl Gate {
    fn push(&self, chunk: String) -> Job {
        let gate = Arc::clone(&self.0);
        Job::new(async move {
            match gate.lock().await.as_mut() {
                Some(gate) => gate
                    .push(&chunk)
                    .await
                    .map_or_else(blocked, |text| released(text, None)),
                None => text(&()),
            }
        })
    }

    fn finish(&self, tool_calls: Option<String>, finish_reason: String) -> Job {
        let gate = Arc::clone(&self.0);
        Job::new(async move {
            let Some(gate) = gate.lock().await.take() else {
                return text(&());
            };
            let calls = tool_calls.and_then(|text| Json::parse_lossy(text).ok());
            let end = gate
                .finish(step::Part(calls.as_ref().map(Json::view)), &finish_reason)
                .await;
            end.map_or_else(blocked, |end| released(end.rest, Some(end.response)))
        })
    }

    fn abort(&self) -> Job {
        let gate = Arc::clone(&self.0);
        Job::new(async move {
            match gate.lock().await.take() {
                Some(gate) => report(gate.abort().await),
                None => text(&()),
            }
        })
    }
}

#[pyclass(frozen)]
struct Standalone(hookcell::Standalone);

#[pymethods]
impl Standalone {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn intercept(&self, context: Vec<u8>) -> Job {
        let one = self.0.clone();
        Job::new(async move { text(&one.intercept_json(&context).await) })
    }
}
