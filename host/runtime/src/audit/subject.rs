//! What a line says beside its record: whose step it was, and what became of it.

use std::borrow::Cow;
use std::fmt;

use hookcell_core::{Context, JsonRef, Outcome};
use serde::{Deserialize, Serialize};

/// Room for any real name or id, but not for payload.
const MAX_NAME: usize = 256;
/// `PATH_MAX` on Linux.
const MAX_PATH: usize = 4096;

/// What an adapter made of a verdict. A protocol that cannot rewrite or ask blocks instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// The step went ahead as it was.
    Passed,
    /// It went ahead with a new target.
    Rewrote,
    /// The agent was told to ask its user.
    Asked,
    /// It did not go ahead.
    Blocked,
    /// The tool had run, and a notice took the place of its output.
    Withheld,
    /// The agent's turn was ended, to keep an output from the model.
    Stopped,
    /// It had happened already, and the user was told of the objection.
    Warned,
}

impl Action {
    /// Every action.
    pub const ALL: &[Self] = &[
        Self::Passed,
        Self::Rewrote,
        Self::Asked,
        Self::Blocked,
        Self::Withheld,
        Self::Stopped,
        Self::Warned,
    ];

    /// Its name in a line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Rewrote => "rewrote",
            Self::Asked => "asked",
            Self::Blocked => "blocked",
            Self::Withheld => "withheld",
            Self::Stopped => "stopped",
            Self::Warned => "warned",
        }
    }

    /// Whether it has the effect of a deny, whatever the verdict was.
    pub fn denies(self) -> bool {
        matches!(self, Self::Blocked | Self::Withheld | Self::Stopped)
    }
}

/// What only the caller of [`Session::emit_with`](crate::Session::emit_with) knows of a step.
#[derive(Clone, Copy)]
pub struct Handling<'a> {
    action: &'a (dyn Fn(&Outcome) -> Action + Sync),
    project: Option<&'a str>,
    transcript: Option<&'a str>,
}

impl<'a> Handling<'a> {
    /// `action` says what the caller is going to do on an outcome. It is called only if there is a
    /// log, and before the line is written.
    pub fn new(action: &'a (dyn Fn(&Outcome) -> Action + Sync)) -> Self {
        Self {
            action,
            project: None,
            transcript: None,
        }
    }

    /// The project to name if the step is denied before it has a context.
    #[must_use]
    pub fn in_project(self, project: Option<&'a str>) -> Self {
        Self { project, ..self }
    }

    /// The file in which the agent keeps the step.
    #[must_use]
    pub fn with_transcript(self, transcript: Option<&'a str>) -> Self {
        Self { transcript, ..self }
    }

    pub(crate) fn action(&self, outcome: &Outcome) -> Action {
        (self.action)(outcome)
    }
}

impl fmt::Debug for Handling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handling").finish_non_exhaustive()
    }
}

/// The members that say whose step a line is about. None is taken from its target.
#[derive(Default, Serialize)]
pub(crate) struct Subject<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    framework: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call_id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transcript: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn of(context: &'a Context, project: Option<Cow<'a, str>>) -> Self {
        let name = |object, key| {
            let member = context.json().get(object)?.get(key);
            member
                .and_then(JsonRef::as_str)
                .filter(|name| name.len() <= MAX_NAME)
        };
        Self {
            agent: name("agent", "id"),
            framework: name("agent", "framework"),
            project: project.filter(|path| path.len() <= MAX_PATH),
            tool: name("tool_call", "name"),
            call_id: name("tool_call", "id"),
            transcript: None,
        }
    }

    /// For a step that has no context.
    pub fn of_agent(agent: &'a hookcell_core::Agent) -> Self {
        let name = |name: &'a str| (name.len() <= MAX_NAME).then_some(name.into());
        Self {
            agent: name(agent.id()),
            framework: name(agent.framework()),
            ..Self::default()
        }
    }

    pub fn add(&mut self, handling: Handling<'a>) {
        let path = |path: Option<&'a str>| path.filter(|path| path.len() <= MAX_PATH);
        self.transcript = path(handling.transcript);
        if self.project.is_none() {
            self.project = path(handling.project).map(Cow::from);
        }
    }
}
