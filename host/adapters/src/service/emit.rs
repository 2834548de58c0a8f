//! The route that judges contexts.

use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hookcell::{InvalidContext, Outcome, printable};
use tracing::{Instrument, debug, debug_span, warn};

use super::refusal::Refusal;
use super::schemas;
use super::state::Shared;
use crate::http::limits::{BodyError, read_body};

/// Judge one context
#[utoipa::path(
    post,
    path = "/v1/emit",
    security(("emitter" = []), ()),
    request_body = schemas::Context,
    responses(
        (status = 200, body = schemas::Outcome,
            description = "It was judged. A deny, also for an invalid context, has this status too."),
        (status = 413, body = schemas::Outcome,
            description = "It is larger than max_context_mb, and was denied unread."),
    ),
)]
pub async fn emit(state: Shared, mut body: Body) -> Result<Response, Refusal> {
    let permit = state.emissions.admit(&mut body).await;
    let _permit = permit.ok_or(Refusal::Overloaded)?;
    let limit = state.host.config().max_context_bytes;
    let context = read_body(body, limit).await;

    let (start, span) = (Instant::now(), debug_span!("emit"));
    let (status, outcome) = match context {
        Ok(context) => {
            let emission = state.host.emit_json(&context).instrument(span.clone());
            let outcome = state.shutdown.unless_overdue(emission).await;
            (StatusCode::OK, outcome.ok_or(Refusal::ShuttingDown)?)
        }
        Err(BodyError::TooLarge) => {
            let outcome = state.host.refuse(InvalidContext::too_large(limit)).await;
            (StatusCode::PAYLOAD_TOO_LARGE, outcome)
        }
        Err(error) => return Err(error.into()),
    };
    let elapsed = start.elapsed();
    state.metrics.count_emission(&outcome, elapsed);
    span.in_scope(|| log(&outcome, elapsed));
    let line = crate::json::to_string(&outcome).expect("an outcome is JSON") + "\n";
    Ok((status, [(CONTENT_TYPE, "application/json")], line).into_response())
}

fn log(outcome: &Outcome, elapsed: Duration) {
    let point = outcome.record().interception_point;
    let decision = outcome.verdict().kind().as_str();
    let fault = outcome.verdict().host_error().map(|error| error.as_str());
    debug!(%point, decision, fault, ?elapsed, "judged");
    for notice in outcome.notices() {
        warn!("{}", printable(notice));
    }
}
