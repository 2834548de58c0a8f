//! Compares what a component needs with what its operator granted.

use crate::interceptor::Needs;
use crate::policy::Grants;

/// The error says how to grant what is missing.
pub(super) fn check(needs: Needs, grant: &Grants) -> Result<(), String> {
    let missing = [
        (
            needs.state && !grant.state,
            "keep state: set `grant.state = true`",
        ),
        (
            needs.files && grant.files.is_none(),
            "read files: set `grant.files` to a directory",
        ),
        (
            needs.transform && !grant.transform,
            "rewrite targets: set `grant.transform = true`",
        ),
    ];
    let missing: Vec<&str> = missing
        .into_iter()
        .filter(|(lacks, _)| *lacks)
        .map(|(_, cure)| cure)
        .collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(format!("it needs to {}", missing.join(", and to ")))
    }
}
