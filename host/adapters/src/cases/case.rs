//! One case: a step, and what should become of it.

use hookcell::{Json, Step};
use serde::Deserialize;
use toml::Table;

use super::http::Exchange;

/// One `[[case]]` table.
pub struct Case {
    /// What it shows.
    pub name: String,
    /// Where it starts in its file.
    pub line: usize,
    /// Cases with the same one, and the same settings, share a session.
    pub session: Option<String>,
    pub(super) settings: Option<Table>,
    pub(super) input: CaseInput,
    pub(super) http: Vec<Exchange>,
    pub(super) expect: Expectation,
    pub(super) reason: Option<String>,
    pub(super) message: Option<String>,
    pub(super) by: Option<String>,
    pub(super) labels: Option<Vec<String>>,
    pub(super) warning: Option<String>,
    pub(super) warnings: Option<Vec<String>>,
    pub(super) target: Option<Json>,
}

/// What a case puts to the host.
pub(super) enum CaseInput {
    Step(Step),
    /// A whole context, as JSON text.
    Context(String),
}

/// The values of `expect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    /// The step goes ahead as it is.
    Allow,
    /// It goes ahead rewritten.
    Transform,
    /// A plain deny.
    Deny,
    /// A liftable deny.
    Escalate,
    /// An interceptor or the host broke.
    Failure,
    /// The plugin refuses its settings.
    BadSettings,
}

impl Expectation {
    /// As a case writes it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Transform => "transform",
            Self::Deny => "deny",
            Self::Escalate => "escalate",
            Self::Failure => "failure",
            Self::BadSettings => "bad_settings",
        }
    }
}
