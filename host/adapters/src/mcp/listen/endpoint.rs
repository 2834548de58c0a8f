//! The route `/mcp`: reads a request, runs its exchange, and writes the response.

use std::pin::pin;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, ALLOW, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::de::IgnoredAny;
use tracing::warn;

use super::exchange::Exchange;
use super::outlet::{Outlet, event_stream};
use super::refusal::Refusal;
use super::reply::joined;
use super::state::Shared;
use crate::http::limits::{BodyError, read_body, response_body};
use crate::http::{PeerAddress, SharedPermit, headers};
use crate::mcp::call::SUBSCRIPTION;
use crate::mcp::message::{Body, Id, Line, Message};
use crate::mcp::remote::{
    EVENT_STREAM, Frames, JSON, SESSION_ID, VERSION, error_for, is_event_stream,
};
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

impl Admitted {
    fn messages(&self) -> &[Message] {
        self.line.as_ref().map_or(&[], Line::messages)
    }

    /// Whether its response may begin as a stream before the server's headers are known. Those of
    /// `initialize` name the session.
    fn may_stream_early(&self) -> bool {
        let is_handshake = |message: &Message| matches!(message, Message::Request(_, method, _) if method == "initialize");
        let mut accepted = self.head.headers.get_all(ACCEPT).iter();
        self.is_call
            && accepted.any(|types| types.to_str().is_ok_and(|it| it.contains(EVENT_STREAM)))
            && !self.messages().iter().any(is_handshake)
    }
}

/// What the client is to get, besides the server's headers.
enum Reply {
    Whole(StatusCode, Option<String>),
    /// Its events are still to be judged.
    Stream(Box<(Exchange, Frames)>),
}

type Replying = BoxFuture<'static, Result<(HeaderMap, Reply), Refusal>>;

pub async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let request = match admit(&shared, request).await {
        Ok(admitted) => admitted,
        Err(refusal) => return refusal.into_response(),
    };
    let ids = request.messages().iter().filter_map(Message::request_id);
    let ids = Vec::from_iter(ids.cloned());
    let is_single = matches!(request.line, Some(Line::One(_)));
    let (permit, is_call) = (request.permit.clone(), request.is_call);
    let may_stream_early = request.may_stream_early();

    let (client, mut frames) = Outlet::open(shared.keep_alive);
    let mut replying = start(Arc::clone(&shared), request, client.clone());
    let reply = tokio::select! {
        biased;
        reply = &mut replying => reply,
        // A person may be deciding. Only a stream that has begun can be kept alive.
        keep_alive = frames.recv(), if may_stream_early => {
            parent::spawn(finish_early_stream(shared, replying, ids, permit, client));
            return event_stream(keep_alive, frames);
        }
    };
    match reply {
        Ok((headers, Reply::Whole(status, text))) => {
            (headers, whole(status, text, permit)).into_response()
        }
        Ok((headers, Reply::Stream(stream))) => {
            parent::spawn(relay(*stream, permit, is_call, client));
            (headers, event_stream(None, frames)).into_response()
        }
        Err(refusal) => refusal.to(ids.first().filter(|_| is_single)),
    }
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
    let awaits_answer = |message: &Message| matches!(message, Message::Request(_, method, _) if method != SUBSCRIPTION);
    let is_call = line.iter().flat_map(Line::messages).any(awaits_answer);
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

/// Runs the exchange up to its reply, within the limits on questions and on draining.
fn start(shared: Arc<Shared>, request: Admitted, client: Outlet) -> Replying {
    Box::pin(async move {
        let permit = request.permit.clone();
        let replying = permit.asking(run(&shared, request, &client).boxed());
        let reply = shared.shutdown.unless_overdue(replying).await;
        if let Some(Err(Refusal::Upstream(failure))) = &reply {
            warn!("{failure}");
        }
        reply.unwrap_or(Err(Refusal::ShuttingDown))
    })
}

async fn run(
    shared: &Arc<Shared>,
    request: Admitted,
    client: &Outlet,
) -> Result<(HeaderMap, Reply), Refusal> {
    let head = request.head;
    let peer = head.extensions.get().map(|PeerAddress(peer)| *peer);
    let session = shared.sessions.id(&shared.access, &head.headers, peer)?;
    let mut exchange = Exchange::new(Arc::clone(shared), session, &head.headers);
    let started = client.keeping_alive(exchange.judge.ensure_started()).await;
    started.map_err(|blocked| Refusal::StartupBlocked(Box::new(blocked)))?;

    let mut body = Bytes::new();
    if let Some(line) = request.line {
        let judging = exchange.judge_body(line, &head.headers);
        let Some(passed) = client.keeping_alive(judging).await? else {
            let refusals = joined(std::mem::take(&mut exchange.refusals), exchange.is_batch);
            return Ok((
                HeaderMap::new(),
                Reply::Whole(StatusCode::ACCEPTED, refusals),
            ));
        };
        body = passed.into();
    }
    let (permit, abandoned) = (&request.permit, exchange.abandoned());
    let sending = exchange.send(head.method, body);
    let reply = making_room(shared, permit, abandoned, sending).await?;
    let passed_back = |name: HeaderName| Some((name.clone(), reply.headers().get(name)?.clone()));
    let headers = HeaderMap::from_iter(PASSED_BACK.into_iter().filter_map(passed_back));
    if is_event_stream(&reply) {
        let frames = shared.upstream.frames(reply);
        return Ok((headers, Reply::Stream(Box::new((exchange, frames)))));
    }
    let status = reply.status();
    let reading = shared.upstream.read(reply);
    let body = making_room(shared, permit, exchange.abandoned(), reading).await?;
    let judging = async {
        match status.is_success() {
            true => (exchange.judge_whole(body, status == StatusCode::ACCEPTED)).await,
            false => exchange.judge_error(body).await,
        }
    };
    let judged = client.keeping_alive(judging).await;
    // Clients take an empty 200 for broken JSON, as when the request was cancelled.
    let status = match status.is_success() && request.is_call {
        true => StatusCode::ACCEPTED,
        false => status,
    };
    Ok((headers, Reply::Whole(status, judged)))
}

/// Waits for the server. After a cancellation both sides may leave a call's reply open for good, so
/// a call that is `abandoned` gives its place among the calls to another.
async fn making_room<F: Future>(
    shared: &Shared,
    permit: &SharedPermit,
    abandoned: impl Future<Output = ()>,
    waiting: F,
) -> F::Output {
    let mut waiting = pin!(waiting);
    tokio::select! {
        biased;
        output = &mut waiting => return output,
        () = abandoned => permit.move_to(&shared.others).ok(),
    };
    waiting.await
}

/// The rest of a call whose stream has begun. What would have been an HTTP error is now an error
/// for each of its requests, which have these `ids`.
async fn finish_early_stream(
    shared: Arc<Shared>,
    replying: Replying,
    ids: Vec<Id>,
    permit: SharedPermit,
    client: Outlet,
) {
    let reply = tokio::select! {
        reply = replying => reply.map(|(_, reply)| reply),
        () = client.closed() => return,
    };
    let errors = |error: Body| Vec::from_iter(ids.iter().map(|id| error.to(Some(id))));
    let messages = match reply {
        Ok(Reply::Stream(stream)) => return relay(*stream, permit, true, client).await,
        Ok(Reply::Whole(status, text)) if status.is_success() => Vec::from_iter(text),
        Ok(Reply::Whole(status, text)) => {
            errors(error_for(status, text.unwrap_or_default().into()))
        }
        Err(refusal) => {
            shared.policy.metrics.count_refusal(refusal.name());
            errors(refusal.to_body())
        }
    };
    client.send_messages(messages).await;
    drop(permit);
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
async fn relay(stream: (Exchange, Frames), permit: SharedPermit, is_call: bool, client: Outlet) {
    let (mut exchange, frames) = stream;
    let (shared, abandoned) = (Arc::clone(&exchange.shared), exchange.abandoned());
    let relay = permit.asking(exchange.relay(frames, &client).boxed());
    let relay = making_room(&shared, &permit, abandoned, relay);
    if !is_call {
        shared.shutdown.unless_begun(relay).await;
    } else if shared.shutdown.unless_overdue(relay).await.is_none() {
        let errors = exchange.fail_unanswered(&Refusal::ShuttingDown.to_body());
        client.send_messages(errors).await;
    }
    // The client may use an id again, or a place, as soon as it sees the end.
    drop((exchange, permit));
}
