//! The parts of a reply that both agents share.

use std::collections::BTreeMap;

use hookcell::Json;
use serde::Serialize;

use super::event::Name;
use super::ruling::{Action, Ruling};

pub enum Reply {
    /// The members of the object on stdout. With none, nothing is printed.
    Json(BTreeMap<&'static str, Json>),
    /// Text on stderr, and exit code 2.
    Refuse(String),
}

impl Reply {
    pub fn silent() -> Self {
        Self::Json(BTreeMap::new())
    }

    /// A value with no JSON form turns the whole reply into a refusal.
    pub fn with(self, key: &'static str, value: impl Serialize) -> Self {
        match (self, Json::of(&value)) {
            (Self::Json(mut members), Ok(value)) => {
                members.insert(key, value);
                Self::Json(members)
            }
            (Self::Json(_), Err(error)) => {
                Self::Refuse(format!("Hookcell could not reply: {error}"))
            }
            (refusal, _) => refusal,
        }
    }

    /// `decision: "block"`
    pub fn block(reason: &str) -> Self {
        Self::silent()
            .with("decision", "block")
            .with("reason", reason)
    }

    /// Ends the agent's turn before its model is called again.
    pub fn stopping(self, reason: &str) -> Self {
        self.with("continue", false).with("stopReason", reason)
    }

    /// The answer to `PreToolUse`. With no decision the agent's own permissions apply.
    pub fn before_tool(decision: Option<(&str, &str)>, input: Option<&Json>) -> Self {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Specific<'a> {
            hook_event_name: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            permission_decision: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            permission_decision_reason: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            updated_input: Option<&'a Json>,
        }
        let (permission_decision, reason) = decision.unzip();
        let permission_decision_reason = reason.filter(|reason| !reason.is_empty());
        let specific = Specific {
            hook_event_name: "PreToolUse",
            permission_decision,
            permission_decision_reason,
            updated_input: input,
        };
        Self::silent().with("hookSpecificOutput", specific)
    }

    /// Shows the user the ruling's notices, after `first`.
    pub fn telling(self, ruling: &Ruling, first: Option<String>) -> Self {
        let lines: Vec<String> = first
            .into_iter()
            .chain(ruling.notices.iter().cloned())
            .collect();
        if lines.is_empty() {
            self
        } else {
            self.with("systemMessage", lines.join("\n"))
        }
    }

    /// For the events that are not about a tool, which both agents treat alike.
    pub fn outside_tools(name: Name, ruling: &Ruling) -> Self {
        let told = |text: String| Self::silent().telling(ruling, Some(text));
        match (name, &ruling.action) {
            (Name::SessionEnd, _) => Self::silent(),
            (_, Action::Pass) => Self::silent().telling(ruling, None),
            (Name::SessionStart, _) => told(format!(
                "Hookcell did not let this session start, and will block what follows. {}",
                ruling.text
            )),
            // A block here would make the agent go on, and could loop.
            (Name::Stop, _) => told(format!(
                "Hookcell objects to the answer above, which was already shown. {}",
                ruling.text
            )),
            (Name::UserPromptSubmit, _) => {
                Self::block(&ruling.blocked()).telling(ruling, ruling.substituted())
            }
            _ => Self::Refuse(ruling.blocked()),
        }
    }
}
