//! The contract's JSON form of a verdict.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::Verdict;
use crate::wit::types;

// JSON members stay raw, so that the host judges them as written, long integers included.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a verdict")]
struct Wire {
    decision: Decision,
    reason: Option<String>,
    message: Option<String>,
    warnings: Option<Vec<Warning>>,
    approval: Option<Box<RawValue>>,
    transform: Option<Transform>,
    evidence: Option<Box<RawValue>>,
    result_labels: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Allow,
    Deny,
    Transform,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Warning {
    reason: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Transform {
    path: String,
    value: Option<Box<RawValue>>,
}

impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wire = Wire::deserialize(deserializer)?;
        let text = |raw: Box<RawValue>| raw.get().to_owned();
        let decision = match (wire.decision, wire.approval, wire.transform) {
            (Decision::Allow, None, None) => types::Decision::Allow,
            (Decision::Deny, None, None) => types::Decision::Deny,
            (Decision::Deny, Some(details), None) => types::Decision::Escalate(text(details)),
            (Decision::Transform, None, Some(Transform { path, value })) => {
                let value = value.map_or_else(|| "null".into(), text);
                types::Decision::Transform(types::Rewrite { path, value })
            }
            (Decision::Allow | Decision::Transform, Some(_), _) => {
                return Err(D::Error::custom("`approval` belongs only on a deny"));
            }
            (Decision::Transform, None, None) => return Err(D::Error::missing_field("transform")),
            (Decision::Allow | Decision::Deny, _, Some(_)) => {
                return Err(D::Error::custom("`transform` belongs only on a transform"));
            }
        };
        let warnings = wire.warnings.into_iter().flatten();
        Ok(Self(types::Verdict {
            decision,
            reason: wire.reason,
            message: wire.message,
            warnings: warnings
                .map(|Warning { reason, message }| types::Warning { reason, message })
                .collect(),
            evidence: wire.evidence.map(text),
            labels: wire.result_labels.unwrap_or_default(),
        }))
    }
}
