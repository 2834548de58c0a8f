//! What the operator and the host tell the guard.

use hookcell_guest::Verdict;
use serde::Deserialize;
use setting::Exemptions;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub action: OnViolation,
    pub credentials: Vec<String>,
    pub read_only: Vec<String>,
    pub exempt: Vec<String>,
    pub exemption: Exemptions,
    /// Whether a program may load a credential file for its own use. It may, unless this is false.
    pub allow_use: Option<bool>,
    pub allow_unreadable: bool,
    pub host: HostSettings,
}

/// What the host says about itself. A later host may say more.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HostSettings {
    pub home: Option<String>,
    pub cwd: Option<String>,
    pub paths: Vec<String>,
    pub prefixes: Vec<String>,
}

/// The answer to a call that reaches a protected path.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnViolation {
    #[default]
    Deny,
    Escalate,
}

impl OnViolation {
    pub fn verdict(self, reason: &str) -> Verdict {
        match self {
            Self::Deny => Verdict::deny(reason),
            Self::Escalate => Verdict::escalate(reason),
        }
    }
}
