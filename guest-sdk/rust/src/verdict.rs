//! Building verdicts.

mod check;
mod wire;

use crate::Value;
use crate::wit::types;

/// The kind of a [`Verdict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The action proceeds.
    Allow,
    /// The action is blocked.
    Deny,
    /// The action is blocked unless a person approves it.
    Escalate,
    /// The action proceeds with a changed target.
    Transform,
}

/// An interceptor's answer.
///
/// Reasons are stable codes, and messages tell the agent what to do instead. Both reach the audit
/// log, as do labels and evidence, so keep payload out of them.
///
/// It also deserialises from the contract's JSON form, as in `{"decision": "deny", "approval": {}}`.
/// That checks only the shape: see [`Verdict::check`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Verdict(pub(crate) types::Verdict);

impl Verdict {
    pub(crate) fn new(decision: types::Decision) -> Self {
        Self(types::Verdict {
            decision,
            reason: None,
            message: None,
            warnings: Vec::new(),
            evidence: None,
            labels: Vec::new(),
        })
    }

    /// Lets the action proceed.
    pub fn allow() -> Self {
        Self::new(types::Decision::Allow)
    }

    /// Lets the action proceed, with a warning on the record.
    pub fn warn(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self::allow().with_warning(reason, message)
    }

    /// Blocks the action.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::new(types::Decision::Deny).with_reason(reason)
    }

    /// Blocks the action unless a person approves it.
    pub fn escalate(reason: impl Into<String>) -> Self {
        Self::new(types::Decision::Escalate("{}".into())).with_reason(reason)
    }

    /// As [`Verdict::escalate`], and shows that person `details`, which must be an object.
    pub fn escalate_with(reason: impl Into<String>, details: Value) -> Self {
        Self::new(types::Decision::Escalate(details.to_string())).with_reason(reason)
    }

    /// Replaces the value at `path`: `$target`, then `.name`, `["name"]` or `[0]` steps.
    /// Needs [`Need::Transform`](crate::Need::Transform).
    pub fn transform(path: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::transform_raw(path, value.into().to_string())
    }

    /// As [`Verdict::transform`], with the value as JSON text. Text that is no JSON fails the call.
    pub fn transform_raw(path: impl Into<String>, json: impl Into<String>) -> Self {
        Self::new(types::Decision::Transform(types::Rewrite {
            path: path.into(),
            value: json.into(),
        }))
    }

    /// Sets the reason. `host_error:` is reserved.
    pub fn with_reason(mut self, reason: impl Into<String>) -> Self {
        self.0.reason = Some(reason.into());
        self
    }

    /// Sets the message.
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = Some(message.into());
        self
    }

    /// Adds a warning.
    pub fn with_warning(mut self, reason: impl Into<String>, message: impl Into<String>) -> Self {
        self.0.warnings.push(types::Warning {
            reason: Some(reason.into()),
            message: Some(message.into()),
        });
        self
    }

    /// Adds a label. If the action proceeds, it comes back in [`Context::labels`](crate::Context::labels).
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.0.labels.push(label.into());
        self
    }

    /// Sets the evidence: `{"artefact": "…", "verification_pointers": {"name": "uri"}}`.
    pub fn with_evidence(mut self, evidence: Value) -> Self {
        self.0.evidence = Some(evidence.to_string());
        self
    }

    /// Its kind.
    pub fn decision(&self) -> Decision {
        match self.0.decision {
            types::Decision::Allow => Decision::Allow,
            types::Decision::Deny => Decision::Deny,
            types::Decision::Escalate(_) => Decision::Escalate,
            types::Decision::Transform(_) => Decision::Transform,
        }
    }

    /// Its reason.
    pub fn reason(&self) -> Option<&str> {
        self.0.reason.as_deref()
    }

    /// Its message.
    pub fn message(&self) -> Option<&str> {
        self.0.message.as_deref()
    }

    /// Its warnings, as (reason, message).
    pub fn warnings(&self) -> impl Iterator<Item = (Option<&str>, Option<&str>)> {
        let warnings = self.0.warnings.iter();
        warnings.map(|warning| (warning.reason.as_deref(), warning.message.as_deref()))
    }

    /// Its labels.
    pub fn labels(&self) -> &[String] {
        &self.0.labels
    }

    /// Its evidence, as JSON text.
    pub fn evidence(&self) -> Option<&str> {
        self.0.evidence.as_deref()
    }
}
