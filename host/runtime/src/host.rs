//! The host: contexts in, outcomes out.

use std::fmt;
use std::sync::Arc;

use hookcell_core::{Agent, BoxError, Context, InvalidContext, Outcome};

use crate::approval::ApprovalQueue;
use crate::error::LoadError;
use crate::load::{InterceptorInfo, LoadedPolicy};
use crate::policy::Config;
use crate::session::{Numbering, Pipeline, Session, SessionError, Standalone};

/// A loaded policy. Clones are cheap and share it, and emissions may overlap.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Pipeline>);

impl Host {
    /// Loads the policy again and swaps it in as a whole. Emissions under way finish on the old
    /// one, and state carries over.
    ///
    /// # Errors
    /// If anything in it cannot be used, or it has no interceptor. The old policy stays in force.
    pub async fn reload(&self) -> Result<(), LoadError> {
        self.0.current.reload().await
    }

    /// Checks that the state store and the audit log take writes, for a readiness probe. It adds
    /// no record, and waits for a lock as long as an emission would.
    ///
    /// # Errors
    /// If either does not. The message names it and gives the cause.
    pub async fn check_writable(&self) -> Result<(), BoxError> {
        let policy = self.policy();
        let state = policy.state.check_writable().await;
        state.map_err(|error| format!("{}: {error}", policy.state.url()))?;
        if let Some(log) = &policy.audit {
            log.check_writable().await.map_err(|error| {
                let path = log.config.path.display();
                format!("the audit log {path} cannot be written: {error}")
            })?;
        }
        Ok(())
    }

    /// The approval queue in this host's state store.
    pub fn approvals(&self) -> ApprovalQueue {
        ApprovalQueue(self.policy().state.clone())
    }

    /// The digest of the policy in force, as the audit log gives it.
    pub fn digest(&self) -> String {
        self.policy().digest.clone()
    }

    /// Opens a session. Its id, of 1 to 1,024 bytes, must be no other session's: sessions with the
    /// same id share their stores, state and labels.
    pub fn session(&self, id: &str) -> Session {
        self.session_for(Agent::default(), id)
    }

    /// As [`Self::session`], for a named agent.
    pub fn session_for(&self, agent: Agent, id: &str) -> Session {
        Session::new(Arc::clone(&self.0), agent, id, Numbering::Local(0.into()))
    }

    /// As [`Self::session_for`], for a session that spans processes or machines. Its numbering
    /// is kept in the state store.
    pub fn stored_session(&self, agent: Agent, id: &str) -> Session {
        Session::new(Arc::clone(&self.0), agent, id, Numbering::Stored)
    }

    /// As [`Self::stored_session`], for a new random id. Its steps cost no write until it gets a link,
    /// through [`Session::write_history`], and no other handle may be opened before that.
    #[doc(hidden)]
    pub fn unlinked_session(&self, agent: Agent, id: &str) -> Session {
        let numbering = Numbering::Unlinked(Some(Default::default()).into());
        Session::new(Arc::clone(&self.0), agent, id, numbering)
    }

    /// The id of the session that `name` leads to.
    ///
    /// # Errors
    /// If the state store cannot be read.
    #[doc(hidden)]
    pub async fn link(&self, name: &str) -> Result<Option<String>, SessionError> {
        self.0.link(name).await
    }

    /// Makes `name` lead to `session`, or nowhere, and returns where it led. Of callers that take
    /// one link at the same time, only one gets it.
    ///
    /// # Errors
    /// If the state store cannot be written.
    #[doc(hidden)]
    pub async fn replace_link(
        &self,
        name: &str,
        session: Option<&str>,
    ) -> Result<Option<String>, SessionError> {
        self.0.replace_link(name, session).await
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

    /// Each interceptor by itself, in running order. After a reload that adds, removes or moves
    /// one, they all deny, since the other host would not be running the policy.
    pub fn standalone(&self) -> Vec<Standalone> {
        Standalone::all(&self.0)
    }

    /// Judges a context in JSON. Text that is no valid context is denied like any other failure.
    pub async fn emit_json(&self, context: &[u8]) -> Outcome {
        self.0.emit_context(|policy| policy.read(context)).await
    }

    /// Judges a context. Its `sequence` is taken as given, and its session needs no start-up. In all
    /// else it is a step of that session, as with [`Session::emit`].
    pub async fn emit(&self, context: Context) -> Outcome {
        self.0.emit_context(|policy| policy.admit(context)).await
    }

    /// Denies and records a step whose context could not be built.
    pub async fn refuse(&self, invalid: InvalidContext) -> Outcome {
        self.0.emit_context(|_| Err(invalid)).await
    }

    fn policy(&self) -> Arc<LoadedPolicy> {
        self.0.current.get()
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
