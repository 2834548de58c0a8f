//! A verdict's JSON form.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Decision, DecisionKind, Json, Transform, Verdict, Warning};

#[derive(Serialize)]
struct Outgoing<'a> {
    decision: DecisionKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Warning],
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<&'a Transform>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<&'a Json>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    result_labels: &'a [String],
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (approval, transform) = match &self.decision {
            Decision::Escalate(approval) => (Some(approval), None),
            Decision::Transform(transform) => (None, Some(transform)),
            Decision::Allow | Decision::Deny => (None, None),
        };
        let outgoing = Outgoing {
            decision: self.kind(),
            reason: self.reason.as_deref(),
            message: self.message.as_deref(),
            warnings: &self.warnings,
            approval,
            transform,
            evidence: self.evidence.as_ref(),
            result_labels: &self.labels,
        };
        outgoing.serialize(serializer)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Incoming {
    decision: DecisionKind,
    reason: Option<String>,
    message: Option<String>,
    warnings: Option<Vec<Warning>>,
    approval: Option<Json>,
    transform: Option<IncomingTransform>,
    evidence: Option<Json>,
    result_labels: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IncomingTransform {
    path: String,
    /// Absent means null (§5.2).
    #[serde(default = "Json::null")]
    value: Json,
}

impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // By way of `Json`, because serde would also fill a struct from an array.
        let json = Json::deserialize(deserializer)?;
        if json.get("decision").is_none() {
            return Err(D::Error::missing_field("decision"));
        }
        let wire: Incoming = json.decode().map_err(D::Error::custom)?;
        let decision = match (wire.decision, wire.approval, wire.transform) {
            (DecisionKind::Allow, None, None) => Decision::Allow,
            (DecisionKind::Deny, None, None) => Decision::Deny,
            (DecisionKind::Deny, Some(approval), None) => Decision::Escalate(approval),
            (DecisionKind::Transform, None, Some(new)) => {
                Decision::Transform(Transform::new(new.path, new.value))
            }
            _ => {
                return Err(D::Error::custom(
                    "`approval` goes only with a deny, and `transform` with every transform",
                ));
            }
        };
        Ok(Self {
            decision,
            reason: wire.reason,
            message: wire.message,
            warnings: wire.warnings.unwrap_or_default(),
            evidence: wire.evidence,
            labels: wire.result_labels.unwrap_or_default(),
        })
    }
}
