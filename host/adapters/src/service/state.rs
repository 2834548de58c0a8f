//! What every route shares.

use std::sync::Arc;

use hookcell::Host;

use crate::http::{Capacity, Metrics, Shutdown};

pub struct ServiceState {
    pub host: Host,
    pub metrics: Arc<Metrics>,
    /// Emissions that are being read or judged.
    pub emissions: Capacity,
    /// Emissions that have asked a person.
    pub questions: Capacity,
    /// Approvers' answers, which must get in when the other two are full.
    pub answers: Capacity,
    pub shutdown: Shutdown,
}

/// How a route asks for the state.
pub type Shared = axum::extract::State<Arc<ServiceState>>;
