//! Functions of the binding's language as resolvers, sinks, interceptors and logs.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::{
    ApprovalRequest, BoxError, Context, Json, Record, Resolution, Resolver, Verdict,
};
use serde::Serialize;

use crate::event::Event;
use crate::interceptor::{Interceptor, NoVerdict};
use crate::session::RecordSink;
use crate::text::{printable, printable_lines};

/// How long a sink may hold up a verdict.
const SINK_TIMEOUT: Duration = Duration::from_secs(30);

/// A function from JSON text to JSON text.
#[async_trait]
pub trait Callback: Send + Sync {
    /// The future is dropped at its deadline. The error of a resolver or a sink is logged, so it
    /// must hold no payload. That of an interceptor goes to the guest log alone.
    async fn call(&self, json: String) -> Result<String, BoxError>;
}

/// The functions that a host calls.
#[derive(Default)]
pub struct Callbacks {
    /// From an approval request to a resolution.
    pub resolver: Option<Arc<dyn Callback>>,
    /// Takes a record. Its answer is ignored.
    pub sink: Option<Arc<dyn Callback>>,
    /// From a context to a verdict. There is one for each of the options' `interceptors`.
    pub interceptors: Vec<Arc<dyn Callback>>,
    /// Takes what an operator may want to see. It must not block.
    pub log: Option<Arc<dyn Fn(LogLine) + Send + Sync>>,
}

/// How much a [`LogLine`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The host is doing its work.
    Info,
    /// Someone should look.
    Warning,
}

/// A message for the language's own logging. Its text is safe to show in a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct LogLine {
    /// How much it matters.
    pub level: Level,
    /// The interceptor whose output this is. Only such a line can hold payload.
    pub guest: Option<String>,
    /// The message.
    pub text: String,
}

impl LogLine {
    pub(super) fn new(level: Level, text: &str) -> Self {
        Self {
            level,
            guest: None,
            text: printable(text).into_owned(),
        }
    }

    pub(super) fn of(event: Event<'_>, guest_logs: bool) -> Option<Self> {
        Some(match event {
            Event::Compiling { name, .. } => Self::new(
                Level::Info,
                &format!("compiling {name}; later runs reuse it"),
            ),
            Event::Reloaded => Self::new(Level::Info, "the policy was reloaded"),
            Event::ReloadFailed { error } => Self::new(
                Level::Warning,
                &format!("the old policy stays in force: {error}"),
            ),
            Event::Fault { text } | Event::Unlogged { text } => Self::new(Level::Warning, text),
            Event::GuestLog { name, text } if guest_logs => Self {
                level: Level::Warning,
                guest: Some(name.to_owned()),
                // Indented, so that a guest's line cannot pass for another entry of the log.
                text: printable_lines(text, "\n  "),
            },
            Event::GuestLog { .. } | Event::Compiled { .. } => return None,
        })
    }
}

/// Gives a callback the traits that a host calls.
pub(super) struct Foreign(pub Arc<dyn Callback>);

#[async_trait]
impl Resolver for Foreign {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let answer = self.0.call(serde_json::to_string(request)?).await?;
        Ok(Resolution::from_json(&Json::parse(answer)?))
    }
}

#[async_trait]
impl RecordSink for Foreign {
    async fn record(&self, record: &Record) -> Result<(), BoxError> {
        let written = self.0.call(serde_json::to_string(record)?);
        tokio::time::timeout(SINK_TIMEOUT, written).await?.map(drop)
    }
}

#[async_trait]
impl Interceptor for Foreign {
    async fn intercept(&self, context: &Context) -> Result<Verdict, BoxError> {
        let answer = self.0.call(context.json().text().to_owned()).await?;
        Ok(serde_json::from_str(&answer).map_err(NoVerdict)?)
    }
}
