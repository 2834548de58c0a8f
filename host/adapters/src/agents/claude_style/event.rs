//! What an agent sends to a hook, and the step that it stands for. Both agents use these members.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use hookcell::Step;
use serde::de::{DeserializeOwned, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// As long as the longest context that a policy can allow.
const MAX_EVENT: usize = 256 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub enum Name {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    /// Claude Code is about to send the results of some tools to its model.
    PostToolBatch,
    Stop,
    SessionEnd,
    /// These follow a `PreToolUse` that was already judged.
    PermissionRequest,
    PermissionDenied,
    #[default]
    #[serde(other)]
    Unknown,
}

/// Members stay raw text here. If the payload turns out to be no valid context, as with half of a
/// surrogate pair, the event is still known, and so is the form that its deny must take.
#[derive(Default)]
pub struct Event {
    pub name: Name,
    tool: String,
    members: Members,
    /// Why the event could not be read to its end.
    flaw: Option<String>,
}

/// Keeps what came before an error. The agents put an event's name before its payload.
#[derive(Default)]
struct Members(BTreeMap<String, Box<RawValue>>);

impl<'de> Visitor<'de> for &mut Members {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            if self.0.contains_key(&key) {
                return Err(A::Error::custom("a member is repeated"));
            }
            self.0.insert(key, value);
        }
        Ok(())
    }
}

impl Members {
    fn read(&mut self, input: impl Read) -> Result<()> {
        let mut bytes = Vec::new();
        let read = input.take(MAX_EVENT as u64 + 1).read_to_end(&mut bytes);
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut parser = serde_json::Deserializer::from_slice(json);
        let parsed = parser.deserialize_map(self).and_then(|()| parser.end());
        read.context("the event cannot be read")?;
        ensure!(
            bytes.len() <= MAX_EVENT,
            "the event is larger than {} MiB",
            MAX_EVENT >> 20
        );
        // Serde's own message could quote the payload.
        parsed.or_else(|error| {
            let (line, column) = (error.line(), error.column());
            bail!("the event is not a valid JSON object, at line {line}, column {column}")
        })
    }
}

impl Event {
    pub fn read(input: impl Read) -> Self {
        let mut event = Self::default();
        let read = event.members.read(input);
        let name = event.decoded("hook_event_name");
        let named = name.context("the event has no hook_event_name");
        event.flaw = read.and(named).err().map(|error| format!("{error:#}"));
        event.name = name.unwrap_or_default();
        event.tool = event.decoded("tool_name").unwrap_or_default();
        event
    }

    pub fn member(&self, key: &str) -> Option<&RawValue> {
        self.members.0.get(key).map(AsRef::as_ref)
    }

    fn required(&self, key: &str) -> Result<&RawValue> {
        self.member(key)
            .with_context(|| format!("the event has no {key}"))
    }

    fn decoded<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.member(key)?.get()).ok()
    }

    pub fn session_id(&self) -> Result<String> {
        self.decoded("session_id")
            .context("the event has no session_id")
    }

    /// Set where a subagent acts. It has a conversation of its own, within the session.
    pub fn subagent(&self) -> Option<String> {
        self.decoded("agent_id")
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The start of this event's session.
    pub fn startup(&self) -> Step {
        // Neither agent says which tools it has.
        self.located(Step::agent_startup([""; 0]))
    }

    /// `None` for an event that no interceptor sees.
    pub fn step(&self) -> Result<Option<Step>> {
        if let Some(flaw) = &self.flaw {
            bail!("{flaw}");
        }
        let id: String = self.decoded("tool_use_id").unwrap_or("unknown".into());
        let args = || {
            ensure!(!self.tool.is_empty(), "the event has no tool_name");
            self.required("tool_input")
        };
        let result = |key, is_error| {
            let value = self.required(key)?;
            anyhow::Ok(Step::post_tool_call(
                &id,
                &self.tool,
                args()?,
                value,
                is_error,
            ))
        };
        let step = match self.name {
            Name::SessionStart => return Ok(Some(self.startup())),
            Name::UserPromptSubmit => Step::input(self.required("prompt")?),
            Name::PreToolUse => Step::pre_tool_call(&id, &self.tool, args()?),
            Name::PostToolUse => result("tool_response", false)?,
            Name::PostToolUseFailure => result("error", true)?,
            // A turn can end without a word.
            Name::Stop => match self.member("last_assistant_message") {
                Some(text) if text.get() != "null" => Step::output(text),
                _ => Step::output(""),
            },
            Name::SessionEnd => Step::agent_shutdown("completed"),
            Name::Unknown if self.member("tool_input").is_some() => {
                bail!("the event is about a tool, and its hook_event_name is unknown")
            }
            Name::PostToolBatch
            | Name::PermissionRequest
            | Name::PermissionDenied
            | Name::Unknown => return Ok(None),
        };
        Ok(Some(self.located(step)))
    }

    fn located(&self, step: Step) -> Step {
        hookcell_adapters::location::located(step, self.decoded::<String>("cwd").as_deref())
    }
}
