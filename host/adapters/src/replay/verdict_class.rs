//! Sorts verdicts as reports show them.

use hookcell::{DecisionKind, HostError, Verdict};
use serde::{Deserialize, Serialize};

/// A decision, with the kinds of deny told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictClass {
    /// The step goes ahead as it is.
    Allow,
    /// The step goes ahead rewritten.
    Transform,
    /// An interceptor's deny that an approval could lift.
    Liftable,
    /// An interceptor's plain deny.
    Deny,
    /// The profile's own deny for rewrites that do not combine.
    Conflict,
    /// The profile's own deny for verdicts that are not all allows.
    Disagreement,
    /// Something broke.
    Fault,
}

impl VerdictClass {
    /// The class of `verdict`.
    pub fn of(verdict: &Verdict) -> Self {
        match (verdict.host_error(), verdict.kind()) {
            (Some(error), _) if error.is_fault() => Self::Fault,
            (Some(HostError::TransformConflict), _) => Self::Conflict,
            (Some(_), _) => Self::Disagreement,
            (None, DecisionKind::Allow) => Self::Allow,
            (None, DecisionKind::Transform) => Self::Transform,
            (None, DecisionKind::Deny) if verdict.is_liftable() => Self::Liftable,
            (None, DecisionKind::Deny) => Self::Deny,
        }
    }

    /// Its name in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Transform => "transform",
            Self::Liftable => "liftable",
            Self::Deny => "deny",
            Self::Conflict => "conflict",
            Self::Disagreement => "disagreement",
            Self::Fault => "fault",
        }
    }
}
