//! What an interceptor or a resolver answers (§5).

mod wire;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::host_error::{ERROR_PREFIX, WARNING_PREFIX};
use crate::{HostError, Json, JsonKind, JsonRef, TargetPath};

/// The most canonical bytes of evidence that a record takes (§5.3).
const MAX_EVIDENCE: usize = 10_240;

/// A decision, with the data that only it carries.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Decision {
    /// The action goes ahead.
    #[default]
    Allow,
    /// The action goes ahead on a rewritten target.
    Transform(Transform),
    /// A deny that an approval can lift. The object is for the approver.
    Escalate(Json),
    /// The action does not go ahead.
    Deny,
}

/// The `decision` member on the wire, where a liftable deny is a deny.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "see `Decision`")]
pub enum DecisionKind {
    Allow,
    Transform,
    Deny,
}

impl DecisionKind {
    /// The name on the wire.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Transform => "transform",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for DecisionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Replaces one value in the target.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Transform {
    path: String,
    value: Json,
}

impl Transform {
    /// The longest path, in bytes, that a sandboxed interceptor may return.
    pub const MAX_PATH: usize = 1024;

    /// `path` is checked, as a [`TargetPath`], when the verdict is.
    pub fn new(path: impl Into<String>, value: Json) -> Self {
        Self {
            path: path.into(),
            value,
        }
    }

    /// The path as it was given.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The new value.
    pub fn value(&self) -> &Json {
        &self.value
    }
}

/// A concern that is recorded, and changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warning {
    /// A stable code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Text for a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// An answer about one context. All but the decision's own data can reach the record.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// What happens to the action.
    pub decision: Decision,
    /// A stable code.
    pub reason: Option<String>,
    /// Text for the agent or a person.
    pub message: Option<String>,
    /// Concerns that do not change the decision.
    pub warnings: Vec<Warning>,
    /// `{"artefact", "verification_pointers"}`
    pub evidence: Option<Json>,
    /// Marks on the action's data, which come back on later contexts of the session.
    pub labels: Vec<String>,
}

impl From<Decision> for Verdict {
    fn from(decision: Decision) -> Self {
        Self {
            decision,
            ..Self::default()
        }
    }
}

impl Verdict {
    /// Lets the action go ahead.
    pub fn allow() -> Self {
        Self::default()
    }

    /// Blocks the action.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::from(Decision::Deny).with_reason(reason)
    }

    /// Blocks the action unless it is approved.
    pub fn escalate(reason: impl Into<String>) -> Self {
        Self::from(Decision::Escalate(Json::empty_object())).with_reason(reason)
    }

    /// Lets the action go ahead with `value` at `path`.
    pub fn transform(path: impl Into<String>, value: Json) -> Self {
        Decision::Transform(Transform::new(path, value)).into()
    }

    /// Sets the reason.
    #[must_use]
    pub fn with_reason(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }

    /// Sets the message.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }

    /// Adds a warning.
    #[must_use]
    pub fn with_warning(mut self, reason: impl Into<String>, message: impl Into<String>) -> Self {
        self.warnings.push(Warning {
            reason: Some(reason.into()),
            message: Some(message.into()),
        });
        self
    }

    /// Adds a label.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.labels.push(label.into());
        self
    }

    /// The decision's name on the wire.
    pub fn kind(&self) -> DecisionKind {
        match self.decision {
            Decision::Allow => DecisionKind::Allow,
            Decision::Transform(_) => DecisionKind::Transform,
            Decision::Escalate(_) | Decision::Deny => DecisionKind::Deny,
        }
    }

    /// Whether this is an allow or a transform.
    pub fn permits(&self) -> bool {
        self.kind() != DecisionKind::Deny
    }

    /// Whether this is a deny that an approval can lift.
    pub fn is_liftable(&self) -> bool {
        matches!(self.decision, Decision::Escalate(_))
    }

    /// The host's own cause, if the host made this verdict.
    pub fn host_error(&self) -> Option<HostError> {
        HostError::from_reason(self.reason.as_deref()?)
    }

    pub(crate) fn from_host(error: HostError, message: impl Into<String>) -> Self {
        Self::deny(error.as_str()).with_message(message)
    }

    /// Deny, liftable deny, transform, allow: from highest to lowest (§5.1).
    pub(crate) fn severity(&self) -> u8 {
        match self.decision {
            Decision::Allow => 0,
            Decision::Transform(_) => 1,
            Decision::Escalate(_) => 2,
            Decision::Deny => 3,
        }
    }

    /// The rules of §5 that the types do not already enforce.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), (HostError, &'static str)> {
        let invalid = |why| Err((HostError::VerdictInvalid, why));
        let starts = |reason: &Option<String>, prefix| {
            reason.as_ref().is_some_and(|r| r.starts_with(prefix))
        };
        let reserved =
            |w: &Warning| starts(&w.reason, ERROR_PREFIX) || starts(&w.reason, WARNING_PREFIX);
        if starts(&self.reason, ERROR_PREFIX) || self.warnings.iter().any(reserved) {
            return invalid("used a reason that is reserved for the host");
        }
        if let Some(evidence) = self.evidence.as_ref().map(Json::view) {
            if !is_evidence(evidence) {
                return invalid("gave evidence other than an artefact and verification_pointers");
            }
            if evidence.canonical().len() > MAX_EVIDENCE {
                return invalid("gave more than 10240 bytes of evidence");
            }
        }
        match &self.decision {
            Decision::Escalate(approval) if approval.view().kind() != JsonKind::Object => {
                invalid("gave an approval that is no object")
            }
            Decision::Transform(transform) => match transform.path.parse::<TargetPath>() {
                Ok(_) => Ok(()),
                Err(error) => Err((
                    error,
                    "gave a path other than $target with .name, [\"name\"] or [0] steps",
                )),
            },
            _ => Ok(()),
        }
    }
}

fn is_evidence(evidence: JsonRef<'_>) -> bool {
    let known = |(key, value): (&str, JsonRef<'_>)| match key {
        "artefact" => matches!(value.kind(), JsonKind::String | JsonKind::Null),
        "verification_pointers" => {
            value.kind() == JsonKind::Object
                && value
                    .members()
                    .all(|(_, uri)| uri.kind() == JsonKind::String)
        }
        _ => false,
    };
    evidence.kind() == JsonKind::Object && evidence.members().all(known)
}
