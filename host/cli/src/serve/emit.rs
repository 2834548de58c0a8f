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
use hookcell_adapters::input::BYTE_ORDER_MARK;

/// A sender that stalls would otherwise keep its place among the emissions for good.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_DISCARDED: usize = 64 << 20;

pub(super) async fn emit(
    State(service): State<Arc<Service>>,
    body: Body,
) -> Result<Response, Refusal> {
    let Service {
        host,
        metrics,
        room,
        closing,
    } = &*service;
    // Before the body is read, so that the limit bounds memory too.
    let Ok(_place) = room.try_acquire() else {
        discard(body).await;
        return Err(Refusal::Overloaded);
    };
    let limit = host.config().max_context_bytes;
    let context = read(body, limit).await;

    let (start, span) = (Instant::now(), debug_span!("emit"));
    let (status, outcome) = match context {
        Ok(context) => tokio::select! {
            biased;
            outcome = host.emit_json(&context).instrument(span.clone()) => (StatusCode::OK, outcome),
            _ = closing.acquire() => return Err(Refusal::ShuttingDown),
        },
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
    let line = hookcell_adapters::json::to_string(&outcome).expect("an outcome is JSON") + "\n";
    Ok((status, [(CONTENT_TYPE, "application/json")], line).into_response())
}

/// Many clients read no answer until they have sent everything, and would see only a broken pipe.
async fn discard(body: Body) {
    if body.size_hint().lower() <= MAX_DISCARDED as u64 {
        let mut rest = Limited::new(body, MAX_DISCARDED);
        let drain = async { while let Some(Ok(_)) = rest.frame().await {} };
        tokio::time::timeout(DISCARD_TIMEOUT, drain).await.ok();
    }
}

/// A whole body. One that says that it is over `limit` is not kept at all.
pub(super) async fn read(mut body: Body, limit: usize) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > limit as u64 {
        discard(body).await;
        return Err(Refusal::TooLarge);
    }
    let bytes =
        match tokio::time::timeout(BODY_TIMEOUT, Limited::new(&mut body, limit).collect()).await {
            Ok(Ok(whole)) => whole.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                discard(body).await;
                return Err(Refusal::TooLarge);
            }
            _ => return Err(Refusal::BrokenBody),
        };
    Ok(bytes.slice_ref(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes)))
}
