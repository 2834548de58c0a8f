//! The route that judges contexts.

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use hookcell::InvalidContext;
use tracing::{Instrument, debug_span};

use super::refusal::Refusal;
use super::schemas;
use super::state::Shared;
use crate::http::SharedPermit;
use crate::http::limits::{BodyError, read_body, response_body};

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
pub async fn emit(state: Shared, body: Body) -> Result<Response, Refusal> {
    let limit = state.host.config().max_context_bytes;
    let context = read_body(body, limit, &state.emissions).await;

    let span = debug_span!("emit");
    let shared = |permit| SharedPermit::new(permit, &state.questions);
    let (status, outcome, permit) = match context {
        Ok((context, permit)) => {
            let permit = shared(permit);
            let emission = permit
                .asking(state.host.emit_json(&context))
                .instrument(span);
            let outcome = state.shutdown.unless_overdue(emission).await;
            (
                StatusCode::OK,
                outcome.ok_or(Refusal::ShuttingDown)?,
                permit,
            )
        }
        Err(BodyError::TooLarge) => {
            let permit = state.emissions.admit().map_err(BodyError::Full)?;
            let refusal = state.host.refuse(InvalidContext::too_large(limit));
            let outcome = refusal.instrument(span).await;
            (StatusCode::PAYLOAD_TOO_LARGE, outcome, shared(permit))
        }
        Err(error) => return Err(error.into()),
    };
    let line = crate::json::to_string(&outcome).expect("an outcome is JSON") + "\n";
    let (format, length) = (
        [(CONTENT_TYPE, "application/json")],
        [(CONTENT_LENGTH, line.len())],
    );
    Ok((status, format, length, response_body(line.into(), permit)).into_response())
}
