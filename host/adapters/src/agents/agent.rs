//! What Hookcell must know of a coding agent.

use std::path::PathBuf;

use hookcell::audit::Action;
use hookcell::{Json, Point};
use serde_json::Value;

use crate::agents::check::{Check, Invocation, Reaction, Sample};
use crate::agents::command::HookCommand;
use crate::agents::directive::Directive;
use crate::agents::event::{CallWithoutId, HookEvent};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::agents::route::Routing;
use crate::agents::servers::ServerSettings;
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};
use crate::replay::transcript::entry::TranscriptFormat;

/// A coding agent that runs a command, the hook, at each step of its work.
///
/// Payloads and settings cross this trait as JSON members and as text, so an agent is free to have
/// any events, and to keep its hooks in any kind of file.
pub trait CodingAgent: Sync {
    /// Its name on the command line and in contexts.
    fn name(&self) -> &'static str;

    /// Its name in a sentence.
    fn title(&self) -> &'static str;

    /// What a payload means. Of a damaged payload, it gives as much as can be read.
    fn decode(&self, payload: &Payload) -> HookEvent;

    /// The name of the program that has sent `payload`. Other programs may run this agent's hooks,
    /// and their steps are judged and logged as their own.
    fn sender(&self, _payload: &Payload) -> &'static str {
        self.name()
    }

    /// What tells this event from the others of its session, if its [sender](Self::sender) runs the
    /// hooks of two agents. Both then get the same value, and the second stays silent.
    fn event_id(&self, _payload: &Payload) -> Option<String> {
        None
    }

    /// The tool call that `payload` is about, for an agent that gives calls no id. The hook then
    /// gives the call and its result one id, which `decode` reads with [`Payload::call_id`].
    fn call_without_id<'a>(&self, _payload: &'a Payload) -> Option<CallWithoutId<'a>> {
        None
    }

    /// Whether `payload` shows a piece of a step that a later event brings whole. Such a piece is
    /// recorded only if the policy objects to it.
    fn is_preview(&self, _payload: &Payload) -> bool {
        false
    }

    /// Whether a hook can replace the target of a step at `point`, for `explain`.
    fn rewrites_at(&self, point: Point) -> bool {
        matches!(point, Point::PreToolCall | Point::PostToolCall)
    }

    /// Whether a reply to `payload` can make the agent go on with `target` in place of the event's own.
    fn can_rewrite(&self, payload: &Payload, target: &Json) -> bool;

    /// Whether a question about this event can be left to the agent's own prompt, under
    /// `approval.ask_in_agent`.
    fn can_ask(&self, _payload: &Payload) -> bool {
        false
    }

    /// Does what the event calls for besides a reply, and may complete the payload before it is decoded.
    /// `precheck` gives the command line that runs
    /// [`precheck`](crate::agents::hook::precheck()) under the hook's own policy.
    fn prepare(&self, _payload: &mut Payload, _precheck: &dyn Fn() -> Option<String>) {}

    /// The reply to `payload` that makes the agent follow `directive`. Where the agent cannot
    /// rewrite or ask, the reply blocks.
    fn encode(&self, payload: &Payload, directive: &Directive) -> Reply;

    /// What that reply does to the step, for the audit log.
    fn action(&self, payload: &Payload, directive: &Directive) -> Action;

    /// The reply to an event that the hook does not judge, as when another copy of it does.
    fn no_objection(&self) -> Reply {
        Reply::silent()
    }

    /// The user's file that holds the hook, whether or not it exists.
    ///
    /// # Errors
    /// If the environment does not say where that is.
    fn settings_path(&self) -> Result<PathBuf, SettingsError>;

    /// The machine's file that holds the hook, if the agent reads one. The methods that take a file
    /// tell the two apart by its [scope](SettingsFile::scope).
    fn system_settings_path(&self) -> Option<PathBuf> {
        None
    }

    /// Another file of the machine's on which the hook in `file` depends, and the edit to it that goes with
    /// installing the hook, or with removing it. An empty text deletes that file.
    ///
    /// # Errors
    /// If that file is not in the agent's format.
    fn system_companion(
        &self,
        _file: &SettingsFile,
        _installing: bool,
    ) -> Result<Option<(SettingsFile, SettingsEdit)>, SettingsError> {
        Ok(None)
    }

    /// Whether the file is the hook's alone. `uninstall` then deletes it once its text is empty.
    fn has_own_file(&self) -> bool {
        false
    }

    /// The files that decide whether the hook runs, if an environment variable has moved them.
    /// Guards know only their usual places.
    fn moved_settings(&self) -> Vec<PathBuf>;

    /// The edit after which `file` runs `command` at each event, and no other copy of the hook.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    fn add_hook(
        &self,
        file: &SettingsFile,
        command: &HookCommand,
    ) -> Result<SettingsEdit, SettingsError>;

    /// The edit that takes the hook out of `file`, or `None` if the hook is not in it.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    fn remove_hook(&self, file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError>;

    /// Where it lists its MCP servers, if that is known.
    fn server_settings(&self) -> Option<ServerSettings> {
        None
    }

    /// How its model calls are sent through a gateway, if they can be.
    fn routing(&self) -> Option<&'static dyn Routing> {
        None
    }

    /// Whether the agent will run the hook in `file` at every event, and wait for its reply. The
    /// user's hook asks this of the machine's file at each event, so it must be quick.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    fn check_settings(&self, file: &SettingsFile) -> Result<Vec<Check>, SettingsError>;

    /// How the agent would run the hook in `file` for a made-up event.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    fn invocation(&self, file: &SettingsFile, sample: Sample) -> Result<Invocation, SettingsError>;

    /// What the agent would do on the hook's reply to that event.
    fn reaction(&self, sample: Sample, reply: &Value) -> Reaction;

    /// What neither its hooks nor a gateway can cover, as sentences for the user.
    fn gaps(&self) -> Vec<&'static str>;

    /// How `replay` reads the files in which it keeps its sessions, if they can be read.
    fn transcript_format(&self) -> Option<TranscriptFormat>;
}
