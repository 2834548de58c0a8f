//! What the audit log says of a question, beyond the contract's record, which takes no new members.

use serde::{Deserialize, Serialize};

/// The reason of a deny whose question waits for a person.
pub const APPROVAL_PENDING: &str = "approval_pending";

/// Who answered an emission's question, or that it still waits. It holds no payload.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ApprovalNote {
    /// Who answered. If several people approved, their names are joined by commas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The id of a deferred question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// Whether the action is denied only until someone answers.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pending: bool,
}

impl ApprovalNote {
    /// The longest name of an approver, in bytes.
    #[doc(hidden)]
    pub const MAX_NAME: usize = 256;

    /// A note that names each of `approvers` once.
    pub(crate) fn by<'a>(approvers: impl Iterator<Item = &'a String>) -> Self {
        let names = crate::compose::first_seen(approvers);
        Self {
            by: (!names.is_empty()).then(|| names.join(", ")),
            ..Self::default()
        }
    }
}
