//! Time limits, each inside the one before: the agent's for the hook, the hook's own deadline,
//! and the wait for an approver. Each ends early enough for a deny to be passed outwards.

use std::time::Duration;

/// How long `install` tells an agent to wait for the hook, unless the user chooses.
pub const DEFAULT_TIMEOUT_SECONDS: u32 = 60;

/// The hook's own deadline, unless `--deadline-ms` gives one.
pub const DEFAULT_DEADLINE_MS: u32 = deadline_ms(DEFAULT_TIMEOUT_SECONDS);

const MARGIN_SECONDS: u32 = 3;

/// The hook's own deadline, where the agent waits this many seconds.
pub(crate) const fn deadline_ms(timeout_seconds: u32) -> u32 {
    timeout_seconds
        .saturating_sub(MARGIN_SECONDS)
        .saturating_mul(1000)
}

/// How long the agent must wait for a hook with this deadline.
pub(crate) const fn timeout_seconds(deadline_ms: u32) -> u32 {
    deadline_ms.div_ceil(1000) + MARGIN_SECONDS
}

/// How long an approver may take, when the hook's deadline is `left` away.
pub(crate) fn approval_wait(left: Duration) -> Duration {
    left - Duration::from_secs(MARGIN_SECONDS.into()).min(left / 2)
}
