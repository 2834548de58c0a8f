//! How long a session's values are kept. All times are in milliseconds.
//!
//! A session that has any value has a lease, which each use renews. When the lease ends, all the
//! session's values go together.

use std::time::Duration;

/// A session that was used within this time is live, and never loses a value to make room. Without
/// it, a flood of new sessions could wipe the labels and budgets of one that waits for its model.
pub(super) const MIN_IDLE: i64 = 60 * 60 * 1000;

/// Small beside [`MIN_IDLE`], since the recorded time of last use can be this much out of date.
const MAX_SLACK: i64 = 60 * 1000;

/// No lifetime is longer, so no clock overflows.
const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);

pub(super) fn millis(time: Duration) -> i64 {
    time.min(CENTURY).as_millis() as i64
}

/// The terms on which a host renews leases.
#[derive(Clone, Copy, Debug)]
pub(super) struct Retention {
    /// How long a session is kept after its last use.
    pub ttl: i64,
    /// A use this soon after a renewal writes nothing. Each lease is this much longer, so that it
    /// still never ends early.
    pub slack: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lease {
    pub renewed: i64,
    pub ends: i64,
}

impl Retention {
    pub fn new(session_ttl: Duration) -> Self {
        let ttl = millis(session_ttl);
        Self {
            ttl,
            slack: (ttl / 1000).min(MAX_SLACK),
        }
    }

    pub fn lease(self, now: i64) -> Lease {
        Lease {
            renewed: now,
            ends: now + self.ttl + self.slack,
        }
    }

    /// Whether a use at `now` needs no new lease. A reload may have raised the ttl since `lease`.
    pub fn is_fresh(self, lease: Lease, now: i64) -> bool {
        now < lease.renewed + self.slack && now + self.ttl <= lease.ends
    }
}
