//! What a host has to tell its operator, apart from records.

use std::sync::Arc;
use std::time::Instant;

use hookcell_core::{Context, Outcome};

use crate::error::LoadError;

/// Something that an operator may want to see. Pass its text through [`printable`](crate::printable)
/// before it reaches a terminal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A component is not in the cache. Compiling takes about a second for each megabyte.
    Compiling {
        /// The interceptor.
        name: &'a str,
        /// The component's size.
        bytes: usize,
    },
    /// That compilation has ended.
    Compiled {
        /// The interceptor.
        name: &'a str,
    },
    /// What an interceptor logged or printed during one call, then its error or trap. It can hold
    /// payload, so keep it out of anything that is stored.
    GuestLog {
        /// The interceptor.
        name: &'a str,
        /// One or more lines.
        text: &'a str,
    },
    /// A changed policy is in force.
    Reloaded,
    /// A changed policy could not be loaded. The one before stays in force.
    ReloadFailed {
        /// Why.
        error: &'a LoadError,
    },
    /// Trouble around the host, such as a cache that cannot be used or a log that cannot be
    /// written. It holds no payload.
    Fault {
        /// The cause.
        text: &'a str,
    },
    /// The [default log](crate::Builder::default_audit_log) cannot be written. Nothing is denied
    /// for that. It is sent once, and again only after the log has worked in between.
    Unlogged {
        /// The cause.
        text: &'a str,
    },
}

/// An emission that has just been recorded. It holds payload.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Emitted<'a> {
    /// What was decided.
    pub outcome: &'a Outcome,
    /// The context as it was given. `None` if the step had no valid one.
    pub context: Option<&'a Context>,
    /// When the emission began.
    pub started: Instant,
}

type Listener = dyn Fn(Event<'_>) + Send + Sync;
type OutcomeListener = dyn Fn(Emitted<'_>) + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Events {
    listeners: Vec<Arc<Listener>>,
    /// Apart from the others, since an outcome holds payload and an [`Event`] may be logged whole.
    outcome_listeners: Vec<Arc<OutcomeListener>>,
}

impl Events {
    pub fn listen(&mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) {
        self.listeners.push(Arc::new(listener));
    }

    pub fn listen_to_outcomes(&mut self, listener: impl Fn(Emitted<'_>) + Send + Sync + 'static) {
        self.outcome_listeners.push(Arc::new(listener));
    }

    pub fn judged(&self, emitted: Emitted<'_>) {
        for listener in &self.outcome_listeners {
            listener(emitted);
        }
    }

    pub fn send(&self, event: Event<'_>) {
        self.listeners.iter().for_each(|listener| listener(event));
    }

    pub fn unlogged(&self, path: &std::path::Path, cause: &std::io::Error) {
        let text = &format!(
            "the log {} cannot be written, so steps are judged but not logged: {cause}",
            path.display()
        );
        self.send(Event::Unlogged { text });
    }

    pub fn fault(&self, text: &str) {
        self.send(Event::Fault { text });
    }
}
