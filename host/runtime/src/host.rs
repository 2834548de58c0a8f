//! The host: contexts in, outcomes out.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use futures_util::FutureExt;
use hookcell_core::Panel;

use crate::builder::Parts;
use crate::policy::Policy;
use crate::{
    Agent, BoxError, Builder, Config, Context, HostError, InterceptorInfo, InvalidContext,
    LoadError, Outcome, Point, Record, Session, labels,
};

/// Receives every record before its verdict is released.
#[async_trait]
pub trait RecordSink: Send + Sync {
    /// An error or a panic denies the action, since it would otherwise go unrecorded.
    async fn record(&self, record: &Record) -> Result<(), BoxError>;
}

/// A loaded policy. Clones are cheap and share it, and emissions may overlap.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    policy: ArcSwap<Policy>,
    parts: Parts,
}

impl Host {
    pub(crate) fn new(policy: Policy, parts: Parts) -> Self {
        Self(Arc::new(Shared {
            policy: ArcSwap::from_pointee(policy),
            parts,
        }))
    }

    /// Starts setting up a host for `config`.
    pub fn builder(config: Config) -> Builder {
        Builder::new(config)
    }

    /// Loads the components in a directory, under default settings.
    ///
    /// # Errors
    /// If any of them cannot be used.
    pub async fn from_dir(directory: impl Into<PathBuf>) -> Result<Self, LoadError> {
        Self::builder(Config::from_dir(directory)).load().await
    }

    /// Loads a `hookcell.toml`.
    ///
    /// # Errors
    /// If the file, or anything that it names, cannot be used.
    pub async fn from_config(file: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::builder(Config::from_file(file)?).load().await
    }

    /// Opens a session. Its id, of 1 to 1,024 bytes, must be no other session's: sessions with the
    /// same id share their stores, state and labels.
    pub fn session(&self, id: &str) -> Session {
        self.session_for(Agent::default(), id)
    }

    /// As [`Self::session`], for a named agent.
    pub fn session_for(&self, agent: Agent, id: &str) -> Session {
        Session::new(self.clone(), agent, id)
    }

    /// The configuration in force.
    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&self.policy().config)
    }

    /// The interceptors in force, in running order.
    pub fn interceptors(&self) -> Vec<InterceptorInfo> {
        self.policy()
            .interceptors
            .iter()
            .map(|loaded| loaded.info.clone())
            .collect()
    }

    /// Judges a context in JSON. Text that is no valid context is denied like any other failure.
    pub async fn emit_json(&self, context: &[u8]) -> Outcome {
        let policy = self.policy();
        let limit = policy.emitter.max_context_bytes;
        let context = if context.len() > limit {
            Err(InvalidContext::too_large(limit))
        } else {
            Context::parse(context)
        };
        self.emit_under(&policy, context).await
    }

    /// Judges a context. Its `sequence` is taken as given.
    pub async fn emit(&self, context: Context) -> Outcome {
        let policy = self.policy();
        let limit = policy.emitter.max_context_bytes;
        let fits = context.json().text().len() <= limit;
        let context = if fits {
            Ok(context)
        } else {
            Err(InvalidContext::too_large(limit).about(&context))
        };
        self.emit_under(&policy, context).await
    }

    /// Denies and records a step whose context could not be built.
    pub async fn refuse(&self, invalid: InvalidContext) -> Outcome {
        self.emit_under(&self.policy(), Err(invalid)).await
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.0.policy.load_full()
    }

    pub(crate) async fn emit_under(
        &self,
        policy: &Policy,
        context: Result<Context, InvalidContext>,
    ) -> Outcome {
        let events = &self.0.parts.events;
        let labelled = match context {
            Ok(context) => labels::attach(&policy.state, context, events).await,
            Err(invalid) => Err(invalid),
        };
        let context = match labelled {
            Ok(context) => context,
            Err(invalid) => {
                return self
                    .deny_unasked(policy, HostError::ContextInvalid, invalid)
                    .await;
            }
        };
        let point = context.point();
        let mut outcome = policy.emitter.emit(context, policy.at(point)).await;
        if point == Point::AgentShutdown {
            self.end_session(policy, &outcome.record().session_id).await;
        } else if let Err(error) = labels::keep(&policy.state, &outcome).await {
            events.fault(&format!("labels could not be stored: {error}"));
            outcome.overrule(
                HostError::AdapterUnsupported,
                "the action's labels could not be stored",
            );
        }
        self.record(outcome).await
    }

    pub(crate) async fn deny_unasked(
        &self,
        policy: &Policy,
        error: HostError,
        invalid: InvalidContext,
    ) -> Outcome {
        let bound = invalid
            .point()
            .map_or(policy.interceptors.len(), |point| policy.at(point).count());
        self.record(policy.emitter.deny_unasked(error, invalid, bound))
            .await
    }

    async fn end_session(&self, policy: &Policy, session: &str) {
        policy.release(session);
        if let Err(error) = policy.state.end_session(session).await {
            self.0.parts.events.fault(&format!(
                "an ended session's state stays until it expires: {error}"
            ));
        }
    }

    async fn record(&self, mut outcome: Outcome) -> Outcome {
        for sink in &self.0.parts.sinks {
            let written = AssertUnwindSafe(async { sink.record(outcome.record()).await })
                .catch_unwind()
                .await;
            if let Err(error) = written.unwrap_or_else(|_| Err("it panicked".into())) {
                self.0
                    .parts
                    .events
                    .fault(&format!("a record sink failed: {error}"));
                outcome.overrule(
                    HostError::AdapterUnsupported,
                    "the record could not be written",
                );
            }
        }
        outcome
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let policy = self.policy();
        let names: Vec<&str> = policy
            .interceptors
            .iter()
            .map(|loaded| &*loaded.name)
            .collect();
        f.debug_struct("Host")
            .field("interceptors", &names)
            .finish_non_exhaustive()
    }
}
