//! Keeps track of the tool outputs that the policy has not cleared for the model.
//!
//! Each output is noted in its session before it is judged, and the note is retracted once a reply
//! has cleared it. So a hook that dies in between leaves the note, and the turn is stopped.
//!
//! Notes go through a host that has the policy's state store and nothing else. That way a note is
//! stored before any plugin is compiled, and also when a plugin or the audit log does not load.

use hookcell::{Agent, BoxError, Config, Host, Session, StateConfig, StateUrl};
use tokio::runtime::Runtime;

use crate::agents::directive::{Directive, Effect};
use crate::agents::event::Exposure;
use crate::agents::hook::error::HookError;

/// The messages that go to one model: a session's own, or those of one of its subagents.
pub struct Conversation<'a> {
    agent: &'a Agent,
    session_id: &'a str,
    key: String,
}

/// The note on one output.
pub struct OutputNote {
    session: Session,
    /// Its own, since the thread that watches the deadline may have to retract the note.
    runtime: Runtime,
    key: String,
    exposure: Exposure,
}

impl<'a> Conversation<'a> {
    pub fn new(agent: &'a Agent, session_id: &'a str, subagent: Option<&str>) -> Self {
        Self {
            agent,
            session_id,
            key: format!("uncleared:{}", subagent.unwrap_or_default()),
        }
    }

    /// Notes an output in the policy's store, `state`.
    ///
    /// If that store fails, or is unknown since the configuration cannot be read, the note goes to
    /// the user's default store. The fault may be gone by the time that the note is looked for.
    pub fn note_output(
        self,
        state: Option<&StateConfig>,
        exposure: Exposure,
    ) -> Result<OutputNote, HookError> {
        let runtime = hookcell::executor::single_threaded()?;
        let note_in = |state: &StateConfig| {
            runtime.block_on(async {
                let session = self.session(state).await?;
                session.set_note(&self.key).await?;
                Ok(session)
            })
        };
        let default = StateConfig::default();
        let state = state.unwrap_or(&default);
        let session = note_in(state).or_else(|error| {
            let second_try = names_a_store(state).then(|| note_in(&default));
            second_try.and_then(Result::ok).ok_or(error)
        });
        Ok(OutputNote {
            session: session.map_err(HookError::NoteNotStored)?,
            runtime,
            key: self.key,
            exposure,
        })
    }

    /// Says whether any output is still noted, and forgets them all.
    pub fn take_notes(self, state: &StateConfig) -> Result<bool, HookError> {
        let runtime = hookcell::executor::single_threaded()?;
        let take_from = |state: &StateConfig| {
            runtime.block_on(async { Ok(self.session(state).await?.take_note(&self.key).await?) })
        };
        // A policy may name another store because the home is read-only. The default store then
        // holds no note, and its failure must not stop every turn.
        let in_default =
            names_a_store(state) && take_from(&StateConfig::default()).unwrap_or(false);
        Ok(take_from(state).map_err(HookError::NoteNotRead)? || in_default)
    }

    async fn session(&self, state: &StateConfig) -> Result<Session, BoxError> {
        let mut config = Config::default();
        config.state = state.clone();
        let builder = Host::builder(config).cache_dir(None);
        let host = builder.one_shot().across_processes().load().await?;
        Ok(host.stored_session(self.agent.clone(), self.session_id))
    }
}

fn names_a_store(state: &StateConfig) -> bool {
    state.url != StateUrl::Memory
}

impl OutputNote {
    /// Whether the model may be called once the agent has the reply that carries `directive`.
    pub fn is_cleared_by(&self, directive: &Directive) -> bool {
        self.exposure == Exposure::UntilReplied || matches!(directive.effect, Effect::Pass)
    }

    /// Takes back this note, and none of another output. If that fails, the turn is stopped.
    pub fn retract(&self) {
        let retraction = self.session.retract_note(&self.key);
        self.runtime.block_on(retraction).ok();
    }
}
