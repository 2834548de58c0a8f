//! The contract's rules for a verdict (§5).

use crate::wit::types::Decision;
use crate::{Result, Value, Verdict, path};

const MAX_EVIDENCE_BYTES: usize = 10_240;

impl Verdict {
    /// Finds what the host would refuse, so that a verdict from settings can fail at start-up.
    ///
    /// # Errors
    ///
    /// For a reserved reason, a malformed path, approval details that are no object, and
    /// malformed or oversized evidence.
    pub fn check(&self) -> Result<()> {
        let warnings = || self.warnings().filter_map(|(reason, _)| reason);
        if warnings()
            .chain(self.reason())
            .any(|reason| reason.starts_with("host_error:"))
            || warnings().any(|reason| reason.starts_with("host_warning:"))
        {
            return Err(
                "`host_error:` and `host_warning:` reasons are reserved for the host".into(),
            );
        }
        match &self.0.decision {
            Decision::Escalate(details) if !details.starts_with('{') => {
                Err("`approval` must be an object; `{}` will do".into())
            }
            Decision::Transform(rewrite) if path::parse(&rewrite.path).is_none() => {
                Err("a path is `$target`, then `.name`, `[\"name\"]` or `[0]` steps".into())
            }
            _ => self.evidence().map_or(Ok(()), check_evidence),
        }
    }
}

fn check_evidence(json: &str) -> Result<()> {
    let evidence: Value = serde_json::from_str(json)?;
    let is_known = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("artefact", Value::String(_) | Value::Null) => true,
        ("verification_pointers", Value::Object(uris)) => uris.values().all(Value::is_string),
        _ => false,
    };
    if !evidence
        .as_object()
        .is_some_and(|members| members.iter().all(is_known))
    {
        return Err(
            "`evidence` holds only a string `artefact` and a table of `verification_pointers`"
                .into(),
        );
    }
    // With only strings in it, the compact form is as long as the canonical one.
    if evidence.to_string().len() > MAX_EVIDENCE_BYTES {
        return Err(format!("`evidence` is over {MAX_EVIDENCE_BYTES} bytes").into());
    }
    Ok(())
}
