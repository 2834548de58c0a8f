//! One line of the audit log, as far as people are shown it.

use hookcell::audit::Action;
use hookcell::{DecisionKind, Mode, Point, Warning, Watched};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

/// Few enough to type. Two of the default log's lines rarely share one, and then the later counts.
pub(super) const ID_DIGITS: usize = 8;

/// How the id starts of a session in which `doctor` plays made-up steps.
const DOCTOR_SESSION: &str = "hookcell-doctor-";

/// What became of a step, or would have but for `evaluate_only`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// It went ahead as it was.
    Allow,
    /// It went ahead with a new target.
    Transform,
    /// It was put to a person, whose answer is not on this line.
    Ask,
    /// It did not go ahead.
    Deny,
}

/// A line of the log. Those of earlier releases have only a time, a record and a hash.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    /// The start of the line's hash.
    #[serde(rename = "hash", default, deserialize_with = "short_id")]
    pub id: String,
    /// Its place in the chain.
    #[serde(default)]
    pub index: u64,
    /// When it was written.
    pub time: Timestamp,
    /// The coding agent's name, or that of the proxy's server.
    pub agent: Option<String>,
    /// The coding agent's name again, or `mcp`.
    pub framework: Option<String>,
    /// The project's root.
    pub project: Option<String>,
    /// The tool that was called.
    pub tool: Option<String>,
    /// The call's id.
    pub call_id: Option<String>,
    /// The file in which the agent keeps the conversation.
    pub transcript: Option<String>,
    /// What the adapter did, if it said.
    pub action: Option<Action>,
    /// Who answered its question, or that one is pending.
    pub approval: Option<hookcell::ApprovalNote>,
    /// The verdicts.
    pub record: LoggedRecord,
}

/// The members of a [`Record`](hookcell::Record), by the same names.
#[derive(Clone, Debug, Deserialize)]
#[expect(missing_docs, reason = "see `Record`")]
pub struct LoggedRecord {
    pub interception_point: Point,
    pub mode: Mode,
    pub session_id: String,
    pub sequence: i64,
    pub timestamp: Option<String>,
    pub input_identity: Option<String>,
    pub verdict: LoggedVerdict,
    pub verdicts: Vec<LoggedVerdict>,
    pub decided_by: Option<usize>,
    pub resolved_by: Option<String>,
}

/// The combined verdict, or that of one interceptor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedVerdict {
    /// The interceptor, if it is one's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What was decided.
    pub decision: DecisionKind,
    /// Why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Only the combined verdict has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The failure that `on_error = "continue"` turned into this allow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub substituted_for: Option<String>,
    /// Only the combined verdict has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

fn short_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let hash = String::deserialize(deserializer)?;
    let digits = hash.trim_start_matches("sha256:").chars();
    Ok(digits.take(ID_DIGITS).collect())
}

impl Entry {
    /// `None` if `line` is no entry.
    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    /// The MCP server that the step was for.
    pub fn server(&self) -> Option<&str> {
        if self.framework.as_deref() == Some("mcp") {
            return self.agent.as_deref();
        }
        let (server, _) = self
            .tool
            .as_deref()?
            .strip_prefix("mcp__")?
            .split_once("__")?;
        Some(server)
    }

    /// What the adapter did, or else what the verdict told it to do.
    pub fn effect(&self) -> Action {
        self.action.unwrap_or(match self.record.verdict.decision {
            _ if self.record.mode == Mode::EvaluateOnly => Action::Passed,
            DecisionKind::Allow => Action::Passed,
            DecisionKind::Transform => Action::Rewrote,
            DecisionKind::Deny => Action::Blocked,
        })
    }

    /// The step in one word.
    pub fn class(&self) -> Class {
        let decision = match self.effect() {
            _ if self.is_pending() => return Class::Ask,
            Action::Asked => return Class::Ask,
            Action::Passed => self.unenforced().unwrap_or(DecisionKind::Allow),
            Action::Rewrote => DecisionKind::Transform,
            Action::Warned => self.record.verdict.decision,
            _ => DecisionKind::Deny,
        };
        match decision {
            DecisionKind::Allow => Class::Allow,
            DecisionKind::Transform => Class::Transform,
            DecisionKind::Deny => Class::Deny,
        }
    }

    /// Whether the step was turned back until a deferred question is answered.
    pub fn is_pending(&self) -> bool {
        self.approval.as_ref().is_some_and(|note| note.pending)
    }

    pub(super) fn is_from_doctor(&self) -> bool {
        self.record.session_id.starts_with(DOCTOR_SESSION)
    }

    /// The verdicts of the interceptors that denied, rewrote or failed.
    pub fn objections(&self) -> impl Iterator<Item = &LoggedVerdict> {
        self.record.verdicts.iter().filter(|verdict| {
            verdict.decision != DecisionKind::Allow || verdict.substituted_for.is_some()
        })
    }

    /// For a step that passed only since the policy or an interceptor is under `evaluate_only`:
    /// the strictest decision that was not acted on.
    pub fn unenforced(&self) -> Option<DecisionKind> {
        let combined = self.record.verdict.decision;
        let combined = (self.record.mode == Mode::EvaluateOnly).then_some(combined);
        let watched = self.watched().map(|(watched, _)| match watched {
            Watched::Transform => DecisionKind::Transform,
            Watched::Label => DecisionKind::Allow,
            _ => DecisionKind::Deny,
        });
        (watched.chain(combined).max()).filter(|decision| *decision != DecisionKind::Allow)
    }

    /// What each interceptor that only watches would have done, with its name and its words.
    pub fn watched(&self) -> impl Iterator<Item = (Watched, &str)> {
        self.record.verdict.warnings.iter().filter_map(|warning| {
            let watched = Watched::from_reason(warning.reason.as_deref()?)?;
            Some((watched, warning.message.as_deref()?))
        })
    }
}
