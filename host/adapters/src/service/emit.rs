//! The route that judges contexts.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use hookcell::{BoxError, InvalidContext, Outcome, before_each_question, printable};
use parking_lot::Mutex;
use tracing::{Instrument, debug, debug_span, warn};

use super::refusal::Refusal;
use super::schemas;
use super::state::Shared;
use crate::http::Permit;
use crate::http::limits::{BodyError, read_body, response_body};

const TOO_MANY_QUESTIONS: &str =
    "too many questions are waiting: answer them, or raise --max-waiting or --max-bodies-mb";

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

    let (start, span) = (Instant::now(), debug_span!("emit"));
    let (status, outcome, permit) = match context {
        Ok((context, permit)) => {
            let emission = judge(&state, &context, permit).instrument(span.clone());
            let judged = state.shutdown.unless_overdue(emission).await;
            let (outcome, permit) = judged.ok_or(Refusal::ShuttingDown)?;
            (StatusCode::OK, outcome, permit)
        }
        Err(BodyError::TooLarge) => {
            let permit = state.emissions.admit().map_err(BodyError::Full)?;
            let outcome = state.host.refuse(InvalidContext::too_large(limit)).await;
            (StatusCode::PAYLOAD_TOO_LARGE, outcome, permit)
        }
        Err(error) => return Err(error.into()),
    };
    let elapsed = start.elapsed();
    state.metrics.count_emission(&outcome, elapsed);
    span.in_scope(|| log(&outcome, elapsed));
    let line = crate::json::to_string(&outcome).expect("an outcome is JSON") + "\n";
    let (format, length) = (
        [(CONTENT_TYPE, "application/json")],
        [(CONTENT_LENGTH, line.len())],
    );
    Ok((status, format, length, response_body(line, permit)).into_response())
}

/// An emission that asks a person moves its permit, so that it leaves room for those that do not.
async fn judge(state: &Shared, context: &[u8], permit: Permit) -> (Outcome, Permit) {
    let (permit, questions) = (Arc::new(Mutex::new(permit)), state.questions.clone());
    let shared = Arc::clone(&permit);
    let make_room = move || {
        let moved = shared.lock().move_to(&questions);
        moved.map_err(|_| BoxError::from(TOO_MANY_QUESTIONS))
    };
    let outcome = before_each_question(state.host.emit_json(context), make_room).await;
    let permit = Arc::into_inner(permit).expect("the listener ended with the emission");
    (outcome, permit.into_inner())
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
