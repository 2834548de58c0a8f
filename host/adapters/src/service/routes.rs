//! Which route does what, and for whom.

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response_with_state};
use axum::response::Response;
use axum::routing::{get, post};

use super::access::{self, Access, Role};
use super::refusal::Refusal;
use super::state::{ServiceState, Shared};
use super::{approvals, emit, monitoring, openapi};

pub fn router(state: ServiceState, access: Access) -> Router {
    let (state, access) = (Arc::new(state), Arc::new(access));
    let only = |role| from_fn_with_state((Arc::clone(&access), role), access::admit);
    let queue = Router::new()
        .route("/v1/approvals", get(approvals::list))
        .route("/v1/approvals/{id}", get(approvals::show))
        .route("/v1/approvals/{id}/approve", post(approvals::approve))
        .route("/v1/approvals/{id}/reject", post(approvals::reject));
    let open = Router::new()
        .route("/healthz", get(monitoring::health))
        .route("/readyz", get(monitoring::readiness))
        .route("/openapi.json", get(openapi::openapi));
    let emit = post(emit::emit).route_layer(only(Role::Emitter));
    let metrics = get(monitoring::metrics).route_layer(only(Role::Monitor));
    Router::new()
        .route("/v1/emit", emit)
        .route("/metrics", metrics)
        .merge(queue.route_layer(only(Role::Approver)))
        .merge(open.route_layer(only(Role::Anyone)))
        .fallback(Refusal::NoRoute)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .layer(map_response_with_state(Arc::clone(&state), count))
        .with_state(state)
}

async fn count(state: Shared, response: Response) -> Response {
    state.metrics.count_response(&response);
    response
}
