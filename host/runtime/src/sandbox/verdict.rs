//! Takes in a guest's verdict. Most of it is kept in records and state, so each part is bounded.

use hookcell_core::{Decision, Failure, Json, Transform, Verdict, Warning};

use super::bindings::types;

/// Reasons and labels are codes, and records keep them whole.
const MAX_CODE: usize = 256;
/// Messages and approval objects are read by an agent or a person.
const MAX_TEXT: usize = 16 * 1024;
const MAX_LIST: usize = 64;
/// The contract bounds evidence in canonical bytes. This leaves room for escapes and spacing.
const MAX_EVIDENCE: usize = 64 * 1024;

fn within(text: Option<&String>, limit: usize) -> bool {
    text.is_none_or(|text| text.len() <= limit)
}

fn json(text: String) -> Result<Json, Failure> {
    Json::parse(text).map_err(|_| Failure::Invalid("returned text that is no valid JSON"))
}

/// A transform's value is held to `rewrite_bytes` unread, since its index can be ten times its size.
pub(super) fn accept(answer: types::Verdict, rewrite_bytes: usize) -> Result<Verdict, Failure> {
    let types::Verdict {
        decision,
        reason,
        message,
        warnings,
        evidence,
        labels,
    } = answer;
    let short = |reason: &Option<String>, message: &Option<String>| {
        within(reason.as_ref(), MAX_CODE) && within(message.as_ref(), MAX_TEXT)
    };
    let bounded = short(&reason, &message)
        && warnings.len() <= MAX_LIST
        && warnings
            .iter()
            .all(|warning| short(&warning.reason, &warning.message))
        && labels.len() <= MAX_LIST
        && labels.iter().all(|label| label.len() <= MAX_CODE)
        && within(evidence.as_ref(), MAX_EVIDENCE)
        && match &decision {
            types::Decision::Escalate(approval) => approval.len() <= MAX_TEXT,
            types::Decision::Transform(rewrite) => {
                rewrite.path.len() <= Transform::MAX_PATH && rewrite.value.len() <= rewrite_bytes
            }
            types::Decision::Allow | types::Decision::Deny => true,
        };
    if !bounded {
        return Err(Failure::Invalid(
            "returned a verdict that is over the size limits",
        ));
    }

    let mut verdict = Verdict::from(match decision {
        types::Decision::Allow => Decision::Allow,
        types::Decision::Deny => Decision::Deny,
        types::Decision::Escalate(approval) => Decision::Escalate(json(approval)?),
        types::Decision::Transform(rewrite) => {
            Decision::Transform(Transform::new(rewrite.path, json(rewrite.value)?))
        }
    });
    (verdict.reason, verdict.message, verdict.labels) = (reason, message, labels);
    verdict.warnings = warnings
        .into_iter()
        .map(|types::Warning { reason, message }| Warning { reason, message })
        .collect();
    verdict.evidence = evidence.map(json).transpose()?;
    Ok(verdict)
}
