//! `hookcell serve`: the host as an HTTP service.

mod access;
mod approvals;
mod connections;
mod emit;
mod metrics;
mod refusal;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{from_fn_with_state, map_response_with_state};
use axum::routing::{get, post};
use axum::{Json, Router};
use hookcell::{Event, Host, QueueError, ResolverConfig, printable};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tracing::{Level, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::access::{Access, Role};
use self::metrics::Metrics;
use self::refusal::Refusal;
use crate::policy;

const OPENAPI: &str = include_str!("serve/openapi.json");

const EXAMPLES: &str = "\
It prints its address, reloads the policy when its files change, and drains on SIGTERM.
With --verbose it logs each emission. No log line holds payload.

Examples:
  hookcell serve
  curl --json @context.json http://127.0.0.1:8484/v1/emit
  hookcell serve --listen 0.0.0.0:8484 --token-file emit.token --approver-token-file approve.token";

/// Judge contexts over HTTP
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Any address but loopback needs a token. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8484")]
    listen: String,
    #[command(flatten)]
    tokens: access::Flags,
    /// The most emissions at once, those that wait for approval included. More get a 503
    #[arg(long, value_name = "N", default_value = "256")]
    max_concurrent: NonZeroU16,
    /// How long requests under way may take after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    drain_seconds: u32,
}

/// What every route shares.
struct Service {
    host: Host,
    metrics: Arc<Metrics>,
    /// One permit for each emission under way.
    room: Semaphore,
    /// It has no permits, and is closed when the time to drain is up.
    closing: Semaphore,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    // Our own lines only: a library's could hold what a guest wrote.
    let level = if flags.verbose {
        Level::DEBUG
    } else {
        Level::INFO
    };
    tracing_subscriber::registry()
        .with(
            tracing_subscriber::fmt::layer()
                .with_target(false)
                .with_writer(io::stderr),
        )
        .with(Targets::new().with_target(module_path!(), level))
        .init();
    hookcell::executor::multi_threaded()?.block_on(serve(args, flags))?;
    Ok(ExitCode::SUCCESS)
}

async fn serve(args: Args, flags: &policy::Flags) -> Result<()> {
    let unusable = || format!("cannot listen on {}", args.listen);
    let mut addresses = tokio::net::lookup_host(&args.listen)
        .await
        .with_context(unusable)?;
    let address: SocketAddr = addresses.next().with_context(unusable)?;
    let access = Arc::new(Access::new(&args.tokens, address.ip())?);

    let metrics = Arc::new(Metrics::new());
    let counted = Arc::clone(&metrics);
    let builder = flags.following(flags.policy()?, |config| config);
    let builder = builder.on_event(move |event| log(event, &counted));
    let host = builder.load().await.map_err(policy::complete)?;
    for remark in &host.config().warnings {
        warn!("{}", printable(remark));
    }
    if host.config().approval.resolver == Some(ResolverConfig::Queue) && !access.can_approve() {
        warn!("nobody can approve over HTTP: there is no approver's token");
    }

    let stop = connections::termination()?;
    let listener = TcpListener::bind(address).await.with_context(unusable)?;
    let address = listener.local_addr()?;
    info!(%address, policy = %host.digest(), "listening");
    writeln!(io::stdout(), "http://{address}")?;

    let most = usize::from(args.max_concurrent.get());
    let service = Arc::new(Service {
        host,
        metrics,
        room: Semaphore::new(most),
        closing: Semaphore::new(0),
    });
    let drain = Duration::from_secs(args.drain_seconds.into());
    let open = connections::accept(listener, routes(Arc::clone(&service), &access), stop).await;
    connections::drain(open, drain, || service.closing.close()).await;
    Ok(())
}

fn routes(service: Arc<Service>, access: &Arc<Access>) -> Router {
    let only = |role| from_fn_with_state((Arc::clone(access), role), access::admit);
    let queue = Router::new()
        .route("/v1/approvals", get(approvals::list))
        .route("/v1/approvals/{id}", get(approvals::show))
        .route("/v1/approvals/{id}/approve", post(approvals::approve))
        .route("/v1/approvals/{id}/reject", post(approvals::reject));
    let open = Router::new()
        .route("/healthz", get(health))
        .route("/readyz", get(readiness))
        .route(
            "/openapi.json",
            get(([(CONTENT_TYPE, "application/json")], OPENAPI)),
        );
    Router::new()
        .route(
            "/v1/emit",
            post(emit::emit).route_layer(only(Role::Emitter)),
        )
        .route(
            "/metrics",
            get(metrics::show).route_layer(only(Role::Monitor)),
        )
        .merge(queue.route_layer(only(Role::Approver)))
        .merge(open.route_layer(only(Role::Anyone)))
        .fallback(Refusal::NoRoute)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .layer(map_response_with_state(
            Arc::clone(&service),
            metrics::count_refusals,
        ))
        .with_state(service)
}

async fn health(State(service): State<Arc<Service>>) -> Json<Value> {
    Json(json!({"status": "ok", "policy": service.host.digest()}))
}

/// Whether the state store answers, without which every action is denied.
async fn readiness(service: State<Arc<Service>>) -> Result<Json<Value>, Refusal> {
    match service.host.approvals().get("").await {
        Err(error @ QueueError::Store(_)) => Err(error.into()),
        _ => Ok(health(service).await),
    }
}

/// Guests' logs are left out, since they may hold payload.
fn log(event: Event<'_>, metrics: &Metrics) {
    match event {
        Event::Compiling { name, bytes } => info!(name, bytes, "compiling"),
        Event::Fault { text } => warn!("{}", printable(text)),
        Event::Reloaded => {
            metrics.reload("ok");
            info!("the policy was reloaded");
        }
        Event::ReloadFailed { error } => {
            metrics.reload("failed");
            warn!(
                "the old policy stays in force: {}",
                printable(&error.to_string())
            );
        }
        _ => {}
    }
}
