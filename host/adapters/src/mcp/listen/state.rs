//! What every exchange shares.

use std::time::Duration;

use super::access::Access;
use super::callers::Sessions;
use super::ledger::Ledger;
use crate::http::{Capacity, ServedPolicy, Shutdown};
use crate::mcp::remote::Upstream;

pub struct Shared {
    pub policy: ServedPolicy,
    pub access: Access,
    pub upstream: Upstream,
    pub sessions: Sessions,
    pub ledger: Ledger,
    /// POSTs that wait for an answer.
    pub calls: Capacity,
    /// Those that have asked a person.
    pub questions: Capacity,
    /// All the rest. A cancellation or an answer must get in when the other two are full, and a
    /// client that only listens holds its stream for good.
    pub others: Capacity,
    pub keep_alive: Duration,
    pub shutdown: Shutdown,
}
