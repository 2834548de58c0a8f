//! What a yes covers.

use hookcell_core::{ApprovalRequest, Verdict};
use serde::{Deserialize, Serialize};

use super::fingerprint;

/// What the resolver was asked on one occasion, as digests.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Objections {
    target: String,
    pub verdicts: String,
    /// The number that each of its verdicts has in the question.
    pub numbers: Vec<usize>,
    /// What an approver put in place of a plain yes. A ticket has one only if the edited action met a
    /// new objection, which its question is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Edit>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Edit {
    Pick(usize),
    Rewrite(Verdict),
}

impl Objections {
    pub fn of(request: &ApprovalRequest) -> Self {
        Self {
            target: fingerprint::target(request),
            verdicts: fingerprint::verdicts(request),
            numbers: Vec::new(),
            edit: None,
        }
    }

    pub fn are(&self, other: &Self) -> bool {
        self.target == other.target && self.verdicts == other.verdicts
    }
}
