//! Loads the policy, and serves the gateway's own routes and the upstreams'.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use hookcell::{Builder, Host, LoadError};
use serde_json::json;
use tracing::info;

use super::access::Access;
use super::routes::{self, Handling};
use super::sessions::Sessions;
use super::upstream::{Outgoing, Upstreams};
use super::{Refusal, exchange};
use crate::http::limits::{Limits, discard};
use crate::http::{Capacity, Listener, Metrics, ServedPolicy, Shutdown, is_ready};

/// A policy that is ready to guard its upstreams.
pub struct Gateway {
    policy: ServedPolicy,
    upstreams: Upstreams,
    access: Access,
}

/// What all requests share.
pub(super) struct Shared {
    pub host: Host,
    pub metrics: Arc<Metrics>,
    pub upstreams: Upstreams,
    pub sessions: Sessions,
    /// Calls under way.
    pub calls: Capacity,
    /// Calls that have asked a person.
    pub questions: Capacity,
    pub keep_alive: Duration,
    pub shutdown: Shutdown,
    access: Access,
}

impl Gateway {
    /// Loads the policy, whose outcomes and events are logged and counted from then on.
    ///
    /// # Errors
    /// If the policy cannot be loaded.
    pub async fn load(
        builder: Builder,
        upstreams: Upstreams,
        access: Access,
    ) -> Result<Self, LoadError> {
        Ok(Self {
            policy: ServedPolicy::load(builder).await?,
            upstreams,
            access,
        })
    }

    /// What judges.
    pub fn host(&self) -> &Host {
        &self.policy.host
    }

    /// Serves until `shutdown` is over. A stream that is silent for `keep_alive` gets a sign of life.
    pub async fn run(
        self,
        listener: Listener,
        limits: Limits,
        keep_alive: Duration,
        shutdown: Shutdown,
    ) {
        let ServedPolicy { host, metrics } = self.policy;
        info!(address = %listener.address(), policy = %host.digest(), "listening");
        let shared = Shared {
            sessions: Sessions::new(host.clone()),
            host,
            metrics,
            upstreams: self.upstreams,
            calls: limits.running(),
            questions: limits.waiting(),
            keep_alive,
            shutdown: shutdown.clone(),
            access: self.access,
        };
        let routes = Router::new().fallback(answer).with_state(Arc::new(shared));
        let listener = listener.with_upstream_connections();
        listener.serve(routes, limits.idle, &shutdown).await;
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let api = routes::error_format(request.uri().path(), request.headers());
    let handled = shared.shutdown.unless_overdue(dispatch(&shared, request));
    let handled = handled
        .await
        .unwrap_or_else(|| Err(Refusal::shutting_down()));
    let response = handled.unwrap_or_else(|refusal| refusal.to_response(api));
    shared.metrics.count_response(&response);
    response
}

/// What a request that is admitted asks for.
enum Wanted {
    Health,
    Readiness,
    Metrics,
    Upstream(Handling, Box<Outgoing>),
}

async fn dispatch(shared: &Arc<Shared>, request: Request) -> Result<Response, Refusal> {
    let (head, mut body) = request.into_parts();
    match admit(shared, &head) {
        Ok(Wanted::Health) => Ok(health(shared)),
        Ok(Wanted::Readiness) => readiness(shared).await,
        Ok(Wanted::Metrics) => Ok(shared.metrics.to_response()),
        Ok(Wanted::Upstream(Handling::Pass, outgoing)) => exchange::pass(shared, *outgoing).await,
        Ok(Wanted::Upstream(Handling::Judge(api, purpose), outgoing)) => {
            exchange::judge(shared, api, purpose, &head.headers, body, *outgoing).await
        }
        Err(refusal) => {
            discard(&mut body).await;
            Err(refusal)
        }
    }
}

fn admit(shared: &Shared, head: &Parts) -> Result<Wanted, Refusal> {
    let (method, path, headers) = (&head.method, head.uri.path(), &head.headers);
    shared.access.refuse_browsers(headers)?;
    let reads = matches!(*method, Method::GET | Method::HEAD);
    match path {
        "/healthz" if reads => return Ok(Wanted::Health),
        "/readyz" if reads => return Ok(Wanted::Readiness),
        _ => shared.access.check_token(headers)?,
    }
    if reads && path == "/metrics" {
        return Ok(Wanted::Metrics);
    }
    let route = routes::find(method, path, headers)?;
    let outgoing = shared.upstreams.prepare(&route, head)?;
    Ok(Wanted::Upstream(route.handling, outgoing.into()))
}

fn health(shared: &Shared) -> Response {
    let (policy, upstreams) = (shared.host.digest(), shared.upstreams.names());
    Json(json!({"status": "ok", "policy": policy, "upstreams": upstreams})).into_response()
}

async fn readiness(shared: &Shared) -> Result<Response, Refusal> {
    let why =
        "the state store or the audit log cannot be written: the gateway's own log says which";
    match is_ready(&shared.host).await {
        true => Ok(health(shared)),
        false => Err(Refusal::new(503, "store_unavailable", why)),
    }
}
