//! Which route does what.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use super::access::{self, SignedIn};
use super::refusal::Refusal;
use super::server::Console;
use super::{activity, approvals, chain, page, policy, trial};

pub fn router(console: Arc<Console>) -> Router {
    let api = Router::new()
        .route("/api/session", get(session))
        .route("/api/approvals", get(approvals::list))
        .route("/api/approvals/{id}", get(approvals::show))
        .route("/api/approvals/{id}/approve", post(approvals::approve))
        .route("/api/approvals/{id}/reject", post(approvals::reject))
        .route("/api/activity", get(activity::list))
        .route("/api/activity/{key}", get(activity::show))
        .route("/api/chain", get(chain::show))
        .route("/api/policy", get(policy::show))
        .route("/api/explain", post(trial::explain))
        .route_layer(from_fn_with_state(Arc::clone(&console), access::sign_in));
    let wrong_method = async || {
        let why = "This route takes another method.";
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", why)
    };
    Router::new()
        .route("/", get(page::html))
        .route("/console.js", get(page::script))
        .route("/console.css", get(page::styles))
        .route("/approvals/{id}", get(page::question))
        .merge(api)
        .fallback(async || Refusal::not_found("The console has no such route."))
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(Arc::clone(&console), access::check_host))
        .layer(map_response(page::confine))
        .with_state(console)
}

async fn session(Extension(SignedIn(name)): Extension<SignedIn>) -> Json<Value> {
    Json(json!({"approver": name, "version": env!("CARGO_PKG_VERSION")}))
}
