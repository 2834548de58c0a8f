//! `POST /v1/emit`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hookcell::{InvalidContext, printable};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tracing::{Instrument, debug, debug_span, warn};

use super::{Refusal, Service};
use crate::input::BYTE_ORDER_MARK;
use crate::terminal;

/// A sender that stalls would otherwise keep its place among the emissions for good.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn emit(
    State(service): State<Arc<Service>>,
    body: Body,
) -> Result<Response, Refusal> {
    let Service {
        host,
        metrics,
        room,
    } = &*service;
    // Before the body is read, so that the limit bounds memory too.
    let _place = room.try_acquire().map_err(|_| Refusal::Overloaded)?;
    let limit = host.config().max_context_bytes;
    let context = read(body, limit).await;

    let (start, span) = (Instant::now(), debug_span!("emit"));
    let (status, outcome) = match context {
        Ok(context) => (
            StatusCode::OK,
            host.emit_json(&context).instrument(span.clone()).await,
        ),
        Err(Refusal::TooLarge) => {
            let outcome = host.refuse(InvalidContext::too_large(limit)).await;
            (StatusCode::PAYLOAD_TOO_LARGE, outcome)
        }
        Err(refusal) => return Err(refusal),
    };
    let elapsed = start.elapsed();
    metrics.emission(&outcome, elapsed);
    span.in_scope(|| {
        let (point, decision) = (
            outcome.record().interception_point,
            outcome.verdict().kind(),
        );
        let fault = outcome.verdict().host_error().map(|error| error.as_str());
        debug!(%point, decision = decision.as_str(), fault, ?elapsed, "judged");
        outcome
            .notices()
            .for_each(|notice| warn!("{}", printable(notice)));
    });
    let line = terminal::json(&outcome).expect("an outcome is JSON") + "\n";
    Ok((status, [(CONTENT_TYPE, "application/json")], line).into_response())
}

/// A whole body. One that says that it is over `limit` is not read at all.
pub(super) async fn read(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > limit as u64 {
        return Err(Refusal::TooLarge);
    }
    let bytes = match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, limit).collect()).await
    {
        Ok(Ok(whole)) => whole.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Err(Refusal::TooLarge),
        _ => return Err(Refusal::BrokenBody),
    };
    Ok(bytes.slice_ref(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes)))
}
