//! The routes, and who may call them.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use serde_json::{Value, json};
use tracing::info;

use super::access::Access;
use super::callers::{SessionPer, Sessions};
use super::endpoint;
use super::ledger::Ledger;
use super::refusal::Refusal;
use super::state::Shared;
use crate::http::limits::{Limits, discard};
use crate::http::{Capacity, Listener, ServedPolicy, Shutdown, is_ready};
use crate::mcp::error::Error;
use crate::mcp::proxy::message_limit;
use crate::mcp::remote::{Remote, Upstream};
use crate::mcp::session_id::SessionId;

/// The path at which clients reach the server.
pub const ENDPOINT: &str = "/mcp";

/// The routes that need no token, since load balancers call them.
const HEALTH: &str = "/healthz";
const READINESS: &str = "/readyz";

/// A proxy that serves Streamable HTTP, in front of a remote server.
pub struct HttpProxy {
    /// What interceptors see as `agent.id`.
    pub name: String,
    /// The session of every request that names none.
    pub session: Option<SessionId>,
    /// What gets a session if that is `None`.
    pub session_per: SessionPer,
    /// The server.
    pub remote: Remote,
    /// The longest message from either side. By default it follows the limit on a context.
    pub max_message_bytes: Option<usize>,
}

impl HttpProxy {
    /// Serves until `shutdown` is over. The policy's host must be built with
    /// [`across_processes`](hookcell::Builder::across_processes). A client that waits for a verdict
    /// gets a sign of life after each `keep_alive`.
    ///
    /// # Errors
    /// If no client can be set up for the server.
    pub async fn run(
        self,
        policy: ServedPolicy,
        access: Access,
        listener: Listener,
        limits: Limits,
        keep_alive: Duration,
        shutdown: Shutdown,
    ) -> Result<(), Error> {
        let max_bytes = message_limit(&policy.host, self.max_message_bytes);
        let shared = Shared {
            upstream: Upstream::new(&self.remote, max_bytes)?,
            sessions: Sessions::new(policy.host.clone(), self),
            ledger: Ledger::new(),
            calls: limits.running(),
            questions: limits.waiting(),
            others: Capacity::new(usize::MAX, limits.max_body_bytes),
            keep_alive,
            shutdown: shutdown.clone(),
            policy,
            access,
        };
        info!(address = %listener.address(), policy = %shared.policy.host.digest(), "listening");
        let (listener, routes) = (listener.with_upstream_connections(), router(shared));
        listener.serve(routes, limits.idle, &shutdown).await;
        Ok(())
    }
}

fn router(shared: Shared) -> Router {
    let shared = Arc::new(shared);
    Router::new()
        .route(ENDPOINT, any(endpoint::handle))
        .route(&format!("{ENDPOINT}/"), any(endpoint::handle))
        .route(HEALTH, get(health))
        .route(READINESS, get(readiness))
        .route("/metrics", get(metrics))
        .fallback(async || Refusal::NoRoute)
        .layer(from_fn_with_state(Arc::clone(&shared), admit_and_count))
        .with_state(shared)
}

async fn admit_and_count(shared: State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let (access, sent) = (&shared.access, request.headers());
    let mut admitted = access.refuse_browsers(sent);
    if ![HEALTH, READINESS].contains(&request.uri().path()) {
        admitted = admitted.and_then(|()| access.check_token(sent));
    }
    let response = match admitted {
        Ok(()) => next.run(request).await,
        Err(refusal) => {
            discard(&mut request.into_body()).await;
            refusal.into_response()
        }
    };
    shared.policy.metrics.count_response(&response);
    response
}

async fn health(shared: State<Arc<Shared>>) -> Json<Value> {
    Json(json!({"status": "ok", "policy": shared.policy.host.digest()}))
}

async fn readiness(shared: State<Arc<Shared>>) -> Result<Json<Value>, Refusal> {
    match is_ready(&shared.policy.host).await {
        true => Ok(health(shared).await),
        false => Err(Refusal::Unwritable),
    }
}

async fn metrics(shared: State<Arc<Shared>>) -> Response {
    shared.policy.metrics.to_response()
}
