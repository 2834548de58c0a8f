//! Runs futures for JavaScript, off its thread.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hookcell::facade::{self, Report};
use napi_derive::napi;
use tokio::task::AbortHandle;

use crate::Host;
use crate::channel::Channel;

tokio::task_local! {
    /// The number that JavaScript gave the running job. Callbacks get it back.
    pub static JOB: u32;
}

/// What a job ends in.
pub enum Output {
    Json(String),
    Host(Host),
    Error(facade::Error),
    Panic,
}

impl Output {
    pub fn null() -> Self {
        Self::Json("null".to_owned())
    }
}

impl From<String> for Output {
    fn from(json: String) -> Self {
        Self::Json(json)
    }
}

impl From<Report> for Output {
    fn from(report: Report) -> Self {
        Self::Json(report.to_json())
    }
}

/// Work that is started once, and reports its end on its host's channel.
#[napi]
pub struct Job {
    channel: Channel,
    work: Option<BoxFuture<'static, Output>>,
    task: Option<AbortHandle>,
}

impl Job {
    pub(crate) fn new<T: Into<Output> + 'static>(
        channel: &Channel,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Self {
        Self {
            channel: channel.clone(),
            work: Some(work.map(Into::into).boxed()),
            task: None,
        }
    }
}

#[napi]
impl Job {
    /// Starts the work. Its messages carry `id`.
    ///
    /// # Errors
    /// If it was started before, or no threads can be started.
    #[napi]
    pub fn start(&mut self, id: u32) -> napi::Result<()> {
        let work = (self.work.take()).ok_or_else(|| napi::Error::from_reason("a job runs once"))?;
        let channel = self.channel.clone();
        let task = hookcell::executor::shared()?.spawn(JOB.scope(id, async move {
            let output = AssertUnwindSafe(work).catch_unwind().await;
            channel.end(id, output.unwrap_or(Output::Panic));
        }));
        self.task = Some(task.abort_handle());
        Ok(())
    }

    /// Stops the work, which then reports nothing.
    #[napi]
    pub fn cancel(&self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}
