//! One run of an agent.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use hookcell_core::{Agent, HostError, InvalidContext, Outcome, Point, Step};
use serde::Serialize;

use super::author::{Author, Numbering};
use super::caller::{Caller, SessionOptionError, User};
use super::draft::Draft;
use super::pipeline::{Pipeline, Unasked};
use crate::audit::Handling;
use crate::load::LoadedPolicy;

/// Builds and numbers the contexts of one run. Clones share the numbering, and steps may overlap.
///
/// End it with [`Step::agent_shutdown`], which frees its state and labels. Dropping it frees only
/// the stores that are kept warm for it.
#[derive(Clone)]
pub struct Session {
    shared: Arc<Shared>,
    startup: Option<Arc<Step>>,
    caller: Option<Arc<Caller>>,
}

struct Shared {
    pipeline: Arc<Pipeline>,
    agent: Agent,
    id: String,
    numbering: Numbering,
}

impl Session {
    pub(crate) fn new(
        pipeline: Arc<Pipeline>,
        agent: Agent,
        id: &str,
        numbering: Numbering,
    ) -> Self {
        let shared = Shared {
            pipeline,
            agent,
            id: id.to_owned(),
            numbering,
        };
        Self {
            shared: Arc::new(shared),
            startup: None,
            caller: None,
        }
    }

    /// For a caller that may have missed the session's start. If there is no verdict on a start-up,
    /// and some interceptor acts there, `startup` is judged before the next step.
    #[must_use]
    pub fn started_by(self, startup: Step) -> Self {
        Self {
            startup: Some(Arc::new(startup)),
            ..self
        }
    }

    /// Says who is asking. Each step of this handle then has `user` as its context's `actor`.
    #[must_use]
    pub fn with_user(mut self, user: User) -> Self {
        self.caller_mut().set_user(user);
        self
    }

    /// Says where the agent works, which is what guards count relative paths from. `~` is this
    /// process's home directory.
    ///
    /// # Errors
    /// If the path is empty or not UTF-8, or is relative and the process has no working directory.
    pub fn with_cwd(mut self, directory: impl AsRef<Path>) -> Result<Self, SessionOptionError> {
        self.caller_mut().set_cwd(directory.as_ref())?;
        Ok(self)
    }

    /// Gives each step of this handle `value` as `extensions.<namespace>`.
    ///
    /// # Errors
    /// If the namespace is `hookcell`, which is the host's own, or is not a name of `a-z`, `0-9`
    /// and `_`. Also if the value has no JSON form.
    pub fn with_extension(
        mut self,
        namespace: &str,
        value: impl Serialize,
    ) -> Result<Self, SessionOptionError> {
        self.caller_mut().set_extension(namespace, &value)?;
        Ok(self)
    }

    fn caller_mut(&mut self) -> &mut Caller {
        Arc::make_mut(self.caller.get_or_insert_default())
    }

    /// The session's id.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// Judges one step.
    ///
    /// After the policy has denied a start-up, every step but the shutdown is denied unasked, until
    /// another start-up passes. A start-up that met a fault is judged again before the next step.
    ///
    /// Interceptors are shown integers beyond ±(2⁵³ − 1) as decimal strings, and the outcome's
    /// target has the numbers again.
    pub async fn emit(&self, step: Step) -> Outcome {
        self.emit_draft(step, None).await
    }

    pub(super) async fn emit_draft(&self, step: Step, draft: Option<Draft>) -> Outcome {
        self.shared
            .pipeline
            .emit_step(self.author(), step, draft)
            .await
    }

    /// As [`Self::emit`], for an adapter that tells the audit log what it does with the outcome.
    pub async fn emit_with(&self, step: Step, handling: Handling<'_>) -> Outcome {
        let author = Author {
            handling: Some((step.point(), handling)),
            ..self.author()
        };
        self.shared.pipeline.emit_step(author, step, None).await
    }

    /// Records the deny of a step that the caller could not put to its policy. It gets no number.
    /// `message` reaches the record, so it must not quote any payload.
    #[doc(hidden)]
    pub async fn refuse(&self, point: Point, message: &str, handling: Handling<'_>) -> Outcome {
        let author = Author {
            handling: Some((point, handling)),
            ..self.author()
        };
        let invalid = InvalidContext::new(message).unnumbered(point, self.id());
        let emission = self.shared.pipeline.emission(Some(author));
        emission
            .refuse(Unasked(HostError::AdapterUnsupported, invalid))
            .await
    }

    /// Another name for [`Self::emit`].
    pub async fn emit_adapted(&self, step: Step) -> Outcome {
        self.emit(step).await
    }

    pub(super) fn numbering(&self) -> &Numbering {
        &self.shared.numbering
    }

    pub(super) fn policy(&self) -> Arc<LoadedPolicy> {
        self.shared.pipeline.current.get()
    }

    /// Numbers and records a deny of the host's own.
    pub(super) async fn deny(&self, point: Point, error: HostError, message: &str) -> Outcome {
        let emission = self.shared.pipeline.emission(Some(self.author()));
        let invalid = match emission.number(self.author()).await {
            Ok(sequence) => InvalidContext::new(message).at(point, self.id(), sequence),
            Err(_) => InvalidContext::new(message).unnumbered(point, self.id()),
        };
        emission.refuse(Unasked(error, invalid)).await
    }

    fn author(&self) -> Author<'_> {
        let Shared {
            agent,
            id,
            numbering,
            ..
        } = &*self.shared;
        Author {
            agent,
            id,
            numbering,
            caller: self.caller.as_deref(),
            startup: self.startup.as_deref(),
            handling: None,
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.pipeline.current.get().release(&self.id);
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("agent", &self.shared.agent)
            .field("id", &self.id())
            .finish_non_exhaustive()
    }
}
