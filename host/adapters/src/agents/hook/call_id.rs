//! Gives a tool call and its result one id, where the agent gives them none.
//!
//! The id is random, since the log must say nothing of the arguments. The result finds it by the
//! tool's name and the arguments that the tool ran with.

use hookcell::Json;

use crate::agents::agent::CodingAgent;
use crate::agents::directive::{Directive, Effect};
use crate::agents::hook::session_files::SessionFiles;
use crate::agents::payload::Payload;

/// The id of the call that an event is about.
pub struct CallId {
    pub id: String,
    files: Option<SessionFiles>,
    tool: String,
    /// The canonical arguments of a call that has yet to run.
    pending: Option<String>,
}

impl CallId {
    /// `None` unless the event is about a call with no id of its own.
    pub fn of(agent: &dyn CodingAgent, payload: &Payload) -> Option<Self> {
        let call = agent.call_without_id(payload)?;
        let args = Json::parse_lossy(call.args.get()).ok()?.view().canonical();
        let files = SessionFiles::of(agent.sender(payload), &call.session_id);
        let earlier = (files.as_ref().filter(|_| call.has_run))
            .and_then(|files| files.read(["call", &call.tool, &args]))
            .filter(|id| uuid::Uuid::parse_str(id).is_ok());
        Some(Self {
            id: earlier.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            files,
            tool: call.tool,
            pending: (!call.has_run).then_some(args),
        })
    }

    /// Leaves the id for the result, if `directive` may let the call run.
    pub fn keep(self, directive: &Directive) {
        let (Some(files), Some(args)) = (self.files, self.pending) else {
            return;
        };
        let rewritten = match &directive.effect {
            Effect::Block => return,
            Effect::Pass => None,
            Effect::Rewrite(rewrite) => Some(&rewrite.target),
            Effect::Ask(target) => target.as_ref(),
        };
        let args = rewritten.map_or(args, |target| target.view().canonical());
        files.write(["call", &self.tool, &args], &self.id).ok();
    }
}
