//! What the judges of a request and of its reply are told.

use hookcell::Session;

use super::{Api, Purpose};

/// One request that carries a prompt.
#[derive(Clone)]
pub struct Call {
    /// The protocol of its route.
    pub api: Api,
    /// What its route is for.
    pub purpose: Purpose,
    /// The conversation that it belongs to.
    pub session: Session,
    /// The most that a judge may buffer, which is the policy's `max_context_mb`.
    pub max_bytes: usize,
}
