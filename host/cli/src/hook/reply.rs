//! What Hookcell decided, in no agent's terms, and the parts of a reply that both agents share.

use std::collections::BTreeMap;

use hookcell::{Answer, HostError, Json, Outcome, printable};
use serde::Serialize;

use super::event::Name;

#[derive(Default)]
pub struct Ruling {
    pub action: Action,
    /// Why, for the agent and the user. Never empty unless the action is `Pass`.
    pub text: String,
    /// For the user alone.
    pub notices: Vec<String>,
}

#[derive(Default)]
pub enum Action {
    #[default]
    Pass,
    Rewrite(Json),
    /// A deny that a person may lift, after every interceptor has run, with any rewritten target.
    Ask(Option<Json>),
    Block,
}

impl Ruling {
    pub fn failure(cause: &str) -> Self {
        let cause: Vec<_> = cause.lines().map(printable).collect();
        Self {
            action: Action::Block,
            text: format!("Hookcell failed, and so denies: {}", cause.join(" ")),
            notices: Vec::new(),
        }
    }

    /// `faults` is what the host said of its surroundings meanwhile.
    pub fn of(outcome: &Outcome, faults: &[String]) -> Self {
        let notices = outcome
            .notices()
            .map(|notice| format!("Hookcell: {}", printable(notice)))
            .collect();
        let rewritten = |target: &Json| outcome.is_rewritten().then(|| target.clone());
        if outcome.proceeds() {
            let action = outcome
                .target()
                .and_then(rewritten)
                .map_or(Action::Pass, Action::Rewrite);
            let rewriters = outcome
                .answers()
                .iter()
                .filter(|answer| answer.verdict.kind() == hookcell::DecisionKind::Transform);
            return Self {
                action,
                text: sentences(rewriters.map(statement)),
                notices,
            };
        }

        let (verdict, record) = (outcome.verdict(), outcome.record());
        let objections = outcome
            .answers()
            .iter()
            .filter(|answer| !answer.verdict.permits());
        // What the profile, the host or an approver said is no interceptor's verdict.
        let own = record.decided_by.is_none() || record.resolved_by.is_some();
        let combined = own.then(|| {
            grounds(
                "Hookcell",
                verdict.reason.as_deref(),
                verdict.message.as_deref(),
            )
        });
        let causes = faults
            .iter()
            .filter(|_| verdict.host_error().is_some_and(HostError::is_fault))
            .cloned();
        let text = sentences(
            combined
                .into_iter()
                .chain(objections.map(statement))
                .chain(causes),
        );

        // The agent would run the tool on a yes, past any interceptor that has not had its say.
        let all_ran = outcome.answers().len() == record.interceptors_registered;
        match outcome.target_if_approved() {
            Some(target) if all_ran => Self {
                action: Action::Ask(rewritten(target)),
                text,
                notices,
            },
            _ => Self {
                action: Action::Block,
                text,
                notices,
            },
        }
    }

    /// What to tell an agent whose action does not go ahead.
    pub fn blocked(&self) -> String {
        match self.action {
            Action::Ask(_) => format!(
                "Hookcell blocked this, since it needs a person's approval and none can be asked here. {}",
                self.text
            ),
            Action::Rewrite(_) => format!(
                "Hookcell blocked this, since it had to be rewritten and this agent cannot do that here. {}",
                self.text
            ),
            Action::Block | Action::Pass => format!("Hookcell blocked this. {}", self.text),
        }
    }
}

fn statement(answer: &Answer) -> String {
    grounds(
        &answer.name,
        answer.verdict.reason.as_deref(),
        answer.verdict.message.as_deref(),
    )
}

fn grounds(who: &str, reason: Option<&str>, message: Option<&str>) -> String {
    let reason = reason
        .map(|reason| format!(" ({reason})"))
        .unwrap_or_default();
    let message = message
        .map(|message| format!(": {message}"))
        .unwrap_or_default();
    printable(&format!("{who}{reason}{message}")).into_owned()
}

fn sentences(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join("\n")
}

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
                "Hookcell denied this session, and will block what follows. {}",
                ruling.text
            )),
            // A block here would make the agent go on, and could loop.
            (Name::Stop, _) => told(format!(
                "Hookcell objects to the answer above, which was already shown. {}",
                ruling.text
            )),
            (Name::UserPromptSubmit, _) => Self::block(&ruling.blocked()).telling(ruling, None),
            _ => Self::Refuse(ruling.blocked()),
        }
    }
}
