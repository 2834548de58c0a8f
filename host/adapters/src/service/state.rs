//! What every route shares.

use std::sync::Arc;

use hookcell::Host;

use crate::http::limits::ConcurrencyLimit;
use crate::http::{Metrics, Shutdown};

pub struct ServiceState {
    pub host: Host,
    pub metrics: Arc<Metrics>,
    pub emissions: ConcurrencyLimit,
    pub shutdown: Shutdown,
}

/// How a route asks for the state.
pub type Shared = axum::extract::State<Arc<ServiceState>>;
