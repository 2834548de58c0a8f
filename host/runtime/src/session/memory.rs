//! What the host remembers of a session, read once for each emission.

use hookcell_core::{Context, InvalidContext};

use super::fault::Fault;
use super::startup::Startup;
use super::values::{DENIED, HELD_LABELS, Key, LABELS, PROJECT, STARTUP};
use super::{labels, project};
use crate::state::{State, StateError};

#[derive(Clone)]
pub(super) struct Memory {
    pub startup: Startup,
    labels: Vec<String>,
    held_labels: Option<String>,
    project: Option<String>,
}

/// A context with its session's project root, and the session's labels.
pub(super) struct Prepared {
    pub context: Context,
    labels: Vec<String>,
}

impl Prepared {
    /// The context as the interceptors of `layer` see it.
    pub fn for_layer(&self, layer: usize) -> Result<Context, InvalidContext> {
        labels::attach(self.context.clone(), &self.labels, layer)
    }

    /// The context as the highest layer sees it, which may be the only one.
    pub fn into_highest(self) -> Result<Context, InvalidContext> {
        labels::attach(self.context, &self.labels, 0)
    }
}

/// Why interceptors cannot be shown a context.
pub(super) enum Unprepared {
    Invalid(InvalidContext),
    Store(Fault, StateError),
}

impl Memory {
    /// Reading counts as a use of the session, which puts off its expiry.
    pub async fn read(state: &State, session: &str) -> Result<Self, StateError> {
        let wanted =
            [LABELS, HELD_LABELS, DENIED, STARTUP, PROJECT].map(|Key(owner, key)| (owner, key));
        let mut values = state.resume(session, &wanted).await?.into_iter();
        let [labels, held_labels, denied, startup, project] =
            std::array::from_fn(|_| values.next().flatten());
        Ok(Self {
            startup: Startup::stored(denied, startup),
            labels: labels::decode(labels.as_deref())?,
            held_labels,
            project,
        })
    }

    /// `context` with the session's project root and labels.
    pub async fn prepare(
        mut self,
        state: &State,
        context: &Context,
    ) -> Result<Prepared, Unprepared> {
        if let Some(held) = &self.held_labels {
            let released = labels::release(state, context, held).await;
            let released =
                released.map_err(|error| Unprepared::Store(Fault::STATE_UNWRITABLE, error))?;
            labels::extend(&mut self.labels, &released);
        }
        let mut prepared = context.clone();
        if let Some(root) = project::root(context, self.project.as_deref()) {
            if self.project.as_deref() != Some(&root) {
                let stored = PROJECT.set(state, context.session_id(), Some(&root)).await;
                stored.map_err(|error| Unprepared::Store(Fault::PROJECT_UNWRITABLE, error))?;
            }
            prepared = project::attach(context, &root).map_err(Unprepared::Invalid)?;
        }
        Ok(Prepared {
            context: prepared,
            labels: self.labels,
        })
    }
}
