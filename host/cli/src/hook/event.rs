//! What an agent sends to a hook, and the step that it stands for. Both agents use these members.

use anyhow::{Context, Result, bail};
use hookcell::Step;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::view;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Name {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SessionEnd,
    /// These follow a `PreToolUse` that was already judged.
    PermissionRequest,
    PermissionDenied,
    #[serde(other)]
    Unknown,
}

/// Payload stays raw text here. If it turns out to be no valid context, as with half of a
/// surrogate pair, the event is still known, and so is the form that its deny must take.
#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "hook_event_name")]
    pub name: Name,
    session_id: Option<Box<RawValue>>,
    cwd: Option<Box<RawValue>>,
    prompt: Option<Box<RawValue>>,
    tool_name: Option<Box<RawValue>>,
    tool_use_id: Option<Box<RawValue>>,
    pub tool_input: Option<Box<RawValue>>,
    pub tool_response: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
    last_assistant_message: Option<Box<RawValue>>,
    #[serde(skip)]
    texts: Texts,
}

#[derive(Default)]
struct Texts {
    session_id: Option<String>,
    tool_name: Option<String>,
}

fn text(value: Option<&RawValue>) -> Option<String> {
    serde_json::from_str(value?.get()).ok()
}

impl Event {
    pub fn parse(json: &str) -> Result<Self> {
        let json = json.trim_start_matches('\u{feff}');
        // Serde's own message could quote the payload.
        let Ok(mut event) = serde_json::from_str::<Self>(json) else {
            bail!("the event is not a JSON object with a hook_event_name");
        };
        event.texts = Texts {
            session_id: text(event.session_id.as_deref()),
            tool_name: text(event.tool_name.as_deref()),
        };
        Ok(event)
    }

    pub fn session_id(&self) -> Result<&str> {
        self.texts
            .session_id
            .as_deref()
            .context("the event has no session_id")
    }

    pub fn tool(&self) -> &str {
        self.texts.tool_name.as_deref().unwrap_or_default()
    }

    /// `None` for an event that guards nothing.
    pub fn step(&self) -> Result<Option<Step>> {
        let id = text(self.tool_use_id.as_deref()).unwrap_or_else(|| "unknown".to_owned());
        let (tool, args) = (self.tool(), &self.tool_input);
        let step = match self.name {
            // Neither agent says which tools it has.
            Name::SessionStart => Step::agent_startup([""; 0]),
            Name::UserPromptSubmit => {
                Step::input(self.prompt.as_ref().context("the event has no prompt")?)
            }
            Name::PreToolUse => Step::pre_tool_call(&id, tool, args),
            Name::PostToolUse => Step::post_tool_call(&id, tool, args, &self.tool_response, false),
            Name::PostToolUseFailure => Step::post_tool_call(&id, tool, args, &self.error, true),
            Name::Stop => Step::output(&self.last_assistant_message),
            Name::SessionEnd => Step::agent_shutdown("completed"),
            Name::Unknown if args.is_some() => {
                bail!("the event is about a tool, and its hook_event_name is unknown")
            }
            Name::PermissionRequest | Name::PermissionDenied | Name::Unknown => return Ok(None),
        };
        Ok(Some(view::located(
            step,
            text(self.cwd.as_deref()).as_deref(),
        )))
    }
}
