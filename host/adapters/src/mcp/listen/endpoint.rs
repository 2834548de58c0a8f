//! The route `/mcp`: reads a request, runs its exchange, and writes the response.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use serde::de::IgnoredAny;
use tokio::sync::mpsc;
use tracing::warn;

use super::exchange::Exchange;
use super::refusal::Refusal;
use super::reply::{joined, message_frame};
use super::state::Shared;
use crate::http::limits::{BodyError, read_body, response_body};
use crate::http::{PeerAddress, SharedPermit, headers};
use crate::mcp::message::{Line, Message};
use crate::mcp::remote::{EVENT_STREAM, Frames, JSON, SESSION_ID, VERSION, is_event_stream};
use crate::sse::Frame;
use crate::telemetry::parent;

/// The only headers of the server's that reach the client. Any other could hold unjudged text.
const PASSED_BACK: [HeaderName; 4] = [SESSION_ID, VERSION, ALLOW, RETRY_AFTER];

/// A request that has been let in.
struct Admitted {
    head: Parts,
    /// What a POST holds.
    line: Option<Line>,
    permit: SharedPermit,
    /// Whether it waits for an answer. A stream that only listens does not.
    is_call: bool,
}

pub async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let admitted = match admit(&shared, request).await {
        Ok(admitted) => admitted,
        Err(refusal) => return refusal.into_response(),
    };
    let id = match &admitted.line {
        Some(Line::One(message)) => message.request_id().cloned(),
        _ => None,
    };
    let permit = admitted.permit.clone();
    let responding = permit.asking(respond(&shared, admitted).boxed());
    let response = shared.shutdown.unless_overdue(responding).await;
    response
        .unwrap_or(Err(Refusal::ShuttingDown))
        .unwrap_or_else(|refusal| {
            if let Refusal::Upstream(failure) = &refusal {
                warn!("{failure}");
            }
            refusal.to(id.as_ref())
        })
}

async fn admit(shared: &Shared, request: Request) -> Result<Admitted, Refusal> {
    let (head, body) = request.into_parts();
    let (line, mut permit) = match head.method {
        Method::POST if !headers::is_json_or_untyped(&head.headers) => {
            return Err(Refusal::NotJson);
        }
        Method::POST => {
            let (body, permit) = read_body(body, shared.upstream.max_bytes, &shared.others).await?;
            (Some(Line::parse(body.into())), permit)
        }
        Method::GET | Method::DELETE => (None, shared.others.admit().map_err(BodyError::Full)?),
        _ => return Err(Refusal::WrongMethod),
    };
    let awaits_answer = |message: &Message| matches!(message, Message::Request(_, method, _) if method != "subscriptions/listen");
    let is_call = match &line {
        Some(Line::One(message)) => awaits_answer(message),
        Some(Line::Batch(messages)) => messages.iter().any(awaits_answer),
        None => false,
    };
    if is_call {
        permit.move_to(&shared.calls).map_err(BodyError::Full)?;
    }
    Ok(Admitted {
        head,
        line,
        permit: SharedPermit::new(permit, &shared.questions),
        is_call,
    })
}

async fn respond(shared: &Arc<Shared>, request: Admitted) -> Result<Response, Refusal> {
    let (head, permit) = (request.head, request.permit);
    let peer = head.extensions.get().map(|PeerAddress(peer)| *peer);
    let session = shared.sessions.id(&shared.access, &head.headers, peer)?;
    let mut exchange = Exchange::new(Arc::clone(shared), session, &head.headers);
    let started = exchange.judge.ensure_started().await;
    started.map_err(|blocked| Refusal::StartupBlocked(Box::new(blocked)))?;

    let mut body = Bytes::new();
    if let Some(line) = request.line {
        let Some(passed) = exchange.judge_body(line, &head.headers).await? else {
            let refusals = joined(std::mem::take(&mut exchange.refusals), exchange.is_batch);
            return Ok(whole(StatusCode::ACCEPTED, refusals, permit));
        };
        body = passed.into();
    }
    let reply = exchange.send(head.method, body).await?;
    let passed_back = |name: HeaderName| Some((name.clone(), reply.headers().get(name)?.clone()));
    let headers = HeaderMap::from_iter(PASSED_BACK.into_iter().filter_map(passed_back));
    if is_event_stream(&reply) {
        let frames = shared.upstream.frames(reply);
        return Ok((headers, stream(exchange, frames, permit, request.is_call)).into_response());
    }
    let status = reply.status();
    let body = shared.upstream.read(reply).await?;
    let judged = match status.is_success() {
        true => (exchange.judge_whole(body, status == StatusCode::ACCEPTED)).await,
        false => exchange.judge_error(body).await,
    };
    // Clients take an empty 200 for broken JSON, as when the request was cancelled.
    let status = match status.is_success() && request.is_call {
        true => StatusCode::ACCEPTED,
        false => status,
    };
    Ok((headers, whole(status, judged, permit)).into_response())
}

/// A response that is not a stream. Clients do not read the body of a 202, so one with a body is a 200.
fn whole(status: StatusCode, text: Option<String>, permit: SharedPermit) -> Response {
    let Some(text) = text else {
        return status.into_response();
    };
    let (status, is_json) = match status.is_success() {
        true => (StatusCode::OK, true),
        false => (status, serde_json::from_str::<IgnoredAny>(&text).is_ok()),
    };
    let format = if is_json {
        JSON
    } else {
        "text/plain; charset=utf-8"
    };
    let (format, length) = ([(CONTENT_TYPE, format)], [(CONTENT_LENGTH, text.len())]);
    (status, format, length, response_body(text.into(), permit)).into_response()
}

/// A stream that only listens ends as soon as the proxy drains, so that its client goes elsewhere.
fn stream(mut exchange: Exchange, frames: Frames, permit: SharedPermit, is_call: bool) -> Response {
    let (client, mut judged) = mpsc::channel::<Frame>(1);
    parent::spawn(async move {
        let shutdown = exchange.shared.shutdown.clone();
        let relay = permit.asking(exchange.relay(frames, &client).boxed());
        if !is_call {
            shutdown.unless_begun(relay).await;
        } else if shutdown.unless_overdue(relay).await.is_none() {
            for error in exchange.fail_unanswered(&Refusal::ShuttingDown.to_body()) {
                client.send(message_frame(&error)).await.ok();
            }
        }
        // The client may use an id again, or a place, as soon as it sees the end.
        drop((exchange, permit));
    });
    let body = Body::from_stream(futures_util::stream::poll_fn(move |context| {
        let bytes = |frame: Frame| Ok::<_, Infallible>(frame.into_bytes());
        judged.poll_recv(context).map(|frame| frame.map(bytes))
    }));
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let headers = [
        (CONTENT_TYPE, EVENT_STREAM),
        (CACHE_CONTROL, "no-cache"),
        unbuffered,
    ];
    (headers, body).into_response()
}
