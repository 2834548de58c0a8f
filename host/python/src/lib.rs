//! `hookcell._native`: the runtime's facade, in Python's types. Values cross as JSON text, and the
//! Python modules give them their meaning.

mod callbacks;
mod interpreter;
mod job;

use std::path::PathBuf;

use futures_util::FutureExt;
use hookcell::facade::{self, Callbacks, PolicySource, Report};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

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

fn exception(error: facade::Error) -> PyErr {
    match error {
        facade::Error::Load(error) => LoadError::new_err(error.to_string()),
        facade::Error::Invalid(message) => PyValueError::new_err(message),
    }
}

/// What `Outcome` is made from: target, error, verdict, record, rewritten, notices, messages and
/// question. Python decodes each JSON text only if it is read.
#[derive(IntoPyObject)]
struct ReportTuple(
    Option<String>,
    Option<String>,
    String,
    String,
    bool,
    Vec<String>,
    Vec<String>,
    Option<String>,
);

impl From<Report> for ReportTuple {
    fn from(report: Report) -> Self {
        Self(
            report.target().map(str::to_owned),
            report.error(),
            report.verdict(),
            report.record(),
            report.rewritten(),
            report.notices().into_iter().map(str::to_owned).collect(),
            report.messages(),
            report.question().map(str::to_owned),
        )
    }
}

#[pyfunction]
#[pyo3(signature = (*, config, plugins, options, resolver, sink, interceptors, log))]
fn load(
    config: Option<PathBuf>,
    plugins: Option<PathBuf>,
    options: &str,
    resolver: Option<Py<PyAny>>,
    sink: Option<Py<PyAny>>,
    interceptors: Vec<Py<PyAny>>,
    log: Bound<'_, PyAny>,
) -> PyResult<Host> {
    let source = (config.map(PolicySource::File))
        .or(plugins.map(PolicySource::Directory))
        .unwrap_or(PolicySource::Default);
    let py = log.py();
    let callbacks = Callbacks {
        resolver: resolver.map(callbacks::callback),
        sink: sink.map(callbacks::callback),
        interceptors: interceptors.into_iter().map(callbacks::callback).collect(),
        log: Some(callbacks::logger(log.unbind())),
    };
    let loaded = job::block_on(py, facade::Host::load(source, options, callbacks))?;
    loaded.map(Host).map_err(exception)
}

#[pyclass(frozen)]
struct Host(facade::Host);

#[pymethods]
impl Host {
    fn session(&self, options: &str) -> PyResult<Session> {
        self.0.session(options).map(Session).map_err(exception)
    }

    fn judge(&self, context: &[u8]) -> Job {
        Job::new(self.0.judge(context.to_vec()).map(ReportTuple::from))
    }

    fn standalone(&self) -> Vec<Standalone> {
        self.0.standalone().into_iter().map(Standalone).collect()
    }

    fn reload(&self, py: Python<'_>) -> PyResult<()> {
        job::block_on(py, self.0.reload())?.map_err(exception)
    }
}

#[pyclass(frozen)]
struct Session(facade::Session);

#[pymethods]
impl Session {
    fn emit(&self, point: &str, members: Option<String>) -> PyResult<Job> {
        let report = self.0.emit(point, members);
        Ok(Job::new(report.map_err(exception)?.map(ReportTuple::from)))
    }

    fn stream(&self, model: &str, hold_back: Option<usize>, step: Option<usize>) -> Gate {
        Gate(self.0.stream(model, hold_back, step))
    }
}

#[pyclass(frozen)]
struct Gate(facade::Gate);

#[pymethods]
impl Gate {
    fn push(&self, chunk: String) -> Job {
        Job::new(self.0.push(chunk))
    }

    fn push_part(&self, part: String, kind: String, chunk: String) -> Job {
        Job::new(self.0.push_part(part, kind, chunk))
    }

    fn end_part(&self, part: String) -> Job {
        Job::new(self.0.end_part(part))
    }

    fn push_tool_call(&self, call: String, id: String, name: String, arguments: String) -> Job {
        Job::new(self.0.push_tool_call(call, id, name, arguments))
    }

    fn finish(&self, tool_calls: Option<String>, finish_reason: String) -> Job {
        Job::new(self.0.finish(tool_calls, finish_reason))
    }

    fn abort(&self) -> Job {
        Job::new(self.0.abort().map(|report| report.map(ReportTuple::from)))
    }
}

#[pyclass(frozen)]
struct Standalone(facade::Standalone);

#[pymethods]
impl Standalone {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn intercept(&self, context: &[u8]) -> Job {
        Job::new(self.0.intercept(context.to_vec()))
    }
}
