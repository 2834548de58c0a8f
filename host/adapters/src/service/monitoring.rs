//! The routes for load balancers and Prometheus.

use axum::Json;
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::refusal::Refusal;
use super::state::Shared;
use crate::http::is_ready;

#[derive(Serialize, ToSchema)]
pub struct Health {
    #[schema(inline)]
    status: Status,
    /// The digest of the policy in force.
    policy: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
}

/// Whether the process answers
#[utoipa::path(
    get,
    path = "/healthz",
    security(),
    responses((status = 200, body = Health, description = "It does.")),
)]
pub async fn health(state: Shared) -> Json<Health> {
    Json(Health {
        status: Status::Ok,
        policy: state.host.digest(),
    })
}

/// Whether the state store and the audit log take writes
///
/// Without them, every action is denied.
#[utoipa::path(
    get,
    path = "/readyz",
    security(),
    responses((status = 200, body = Health, description = "They do.")),
)]
pub async fn readiness(state: Shared) -> Result<Json<Health>, Refusal> {
    if !is_ready(&state.host).await {
        return Err(Refusal::Unwritable);
    }
    Ok(health(state).await)
}

/// Counters and latencies for Prometheus
#[utoipa::path(
    get,
    path = "/metrics",
    security(("emitter" = []), ("approver" = []), ()),
    responses((
        status = 200,
        body = String,
        content_type = "application/openmetrics-text",
        description = "OpenMetrics text.",
    )),
)]
pub async fn metrics(state: Shared) -> Response {
    state.metrics.to_response()
}
