//! One call, from the client's request to the upstream and back.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use hookcell::{Json, JsonRef};
use tokio::time::timeout;

use super::call::{answers_unknown_tools, parses_text};
use super::conversation;
use super::outlet::{EVENT_STREAM, Outlet, Stop};
use super::request::{self, Judged};
use super::server::Shared;
use super::upstream::{Outgoing, judged_headers, passed_headers};
use super::{Api, Call, Purpose, Refusal, bodies, reply};
use crate::http::SharedPermit;
use crate::http::encoding::Encoding;
use crate::http::limits::{BodyError, response_body};
use crate::telemetry::parent;

/// Sends a harmless request, and its reply, as they are.
pub async fn pass(shared: &Shared, outgoing: Outgoing) -> Result<Response, Refusal> {
    let permit = shared.calls.admit().map_err(BodyError::Full)?;
    Ok(untouched(outgoing.send(None).await?, permit))
}

/// Judges a request that carries a prompt, sends it, and judges the reply.
pub async fn judge(
    shared: &Arc<Shared>,
    api: Api,
    purpose: Purpose,
    headers: &HeaderMap,
    body: Body,
    outgoing: Outgoing,
) -> Result<Response, Refusal> {
    let max_bytes = shared.host.config().max_context_bytes;
    let (body, permit) = bodies::read_request(shared, headers, body, max_bytes).await?;
    let json = request::parse(&body)?;
    let asks_for_stream = asks_for_stream(&json);
    let (session, links) = shared.sessions.find(api, purpose, headers, &json).await?;
    let exchange = Exchange {
        call: Call {
            api,
            purpose,
            session,
            links,
            max_bytes,
            answers_unknown_tools: answers_unknown_tools(headers),
            parses_text: parses_text(headers, &json),
        },
        permit,
    };

    let (call, permit) = (exchange.call.clone(), exchange.permit.clone());
    let mut judging =
        Box::pin(async move { permit.asking(request::judge(&call, body, json)).await });
    let judged = match timeout(shared.keep_alive, &mut judging).await {
        Ok(judged) => judged,
        // A person may be deciding. Only a stream that has begun can be kept alive.
        Err(_) if purpose == Purpose::Generate && asks_for_stream => {
            let (outlet, body) = Outlet::open(shared, api);
            parent::spawn(exchange.finish_early_stream(judging, outgoing, outlet));
            return Ok(([(CONTENT_TYPE, EVENT_STREAM)], body).into_response());
        }
        Err(_) => judging.await,
    };
    if judged.is_err() {
        exchange.call.note_unanswered().await?;
    }
    let mut judged = judged?;

    let body = std::mem::take(&mut judged.body);
    let reply = outgoing.send(Some(body)).await;
    exchange.permit.free_bytes();
    let response = match reply {
        Err(refusal) => Err(refusal),
        Ok(reply) if !reply.status().is_success() || purpose == Purpose::CountTokens => {
            Ok(untouched(reply, exchange.permit.clone()))
        }
        Ok(reply) if !is_stream(&reply, asks_for_stream) => {
            exchange.whole_reply(&judged, reply).await
        }
        Ok(reply) => {
            judged.remember().await?;
            refuse_compressed(&reply)?;
            let (status, headers) = (reply.status(), judged_headers(&reply));
            let (outlet, body) = Outlet::open(shared, api);
            parent::spawn(async move { exchange.relay(&judged, reply, outlet).await });
            return Ok((status, headers, body).into_response());
        }
    };
    judged.remember().await?;
    let has_succeeded = response.as_ref().is_ok_and(|it| it.status().is_success());
    if !has_succeeded || purpose == Purpose::CountTokens {
        exchange.call.note_unanswered().await?;
    }
    response
}

struct Exchange {
    call: Call,
    permit: SharedPermit,
}

impl Exchange {
    async fn whole_reply(
        &self,
        request: &Judged,
        reply: reqwest::Response,
    ) -> Result<Response, Refusal> {
        let (status, mut headers) = (reply.status(), judged_headers(&reply));
        let body = bodies::read_reply(reply, self.call.max_bytes, &self.permit).await?;
        let judging = reply::judge(&self.call, request, body);
        let body = self.permit.asking(judging).await?;
        headers.insert(CONTENT_LENGTH, HeaderValue::from(body.len()));
        Ok((status, headers, response_body(body, self.permit.clone())).into_response())
    }

    /// The rest of a call whose client was told of a stream before the request had a verdict.
    async fn finish_early_stream(
        self,
        judging: impl Future<Output = Result<Judged, Refusal>>,
        outgoing: Outgoing,
        outlet: Outlet,
    ) {
        let started = outlet.while_open(async {
            let mut judged = judging.await?;
            judged.remember().await?;
            let reply = outgoing
                .send(Some(std::mem::take(&mut judged.body)))
                .await?;
            self.permit.free_bytes();
            if !reply.status().is_success() {
                let status = reply.status();
                let body = bodies::read_reply(reply, self.call.max_bytes, &self.permit).await?;
                return Err(late_error(status, &body).into());
            }
            if !is_stream(&reply, true) {
                return Err(Refusal::bad_reply("the upstream's reply is not a stream").into());
            }
            refuse_compressed(&reply)?;
            Ok::<_, Stop>((judged, reply))
        });
        match started.await {
            Ok((judged, reply)) => self.relay(&judged, reply, outlet).await,
            Err(stop) => self.fail(stop, outlet).await,
        }
    }

    async fn relay(self, request: &Judged, reply: reqwest::Response, outlet: Outlet) {
        let mut gate = reply::Stream::new(&self.call, request);
        let pumping = pump(reply, &mut gate, &outlet);
        if let Err(stop) = outlet.while_open(self.permit.asking(pumping)).await {
            gate.abort().await;
            self.fail(stop, outlet).await;
        }
    }

    async fn fail(&self, stop: Stop, outlet: Outlet) {
        // A client that has left may keep the part of the reply that it got.
        let noted = match stop {
            Stop::Refused(_) => self.call.note_unanswered().await,
            _ => Ok(()),
        };
        let stop = noted.map_or_else(|error| Refusal::from(error).into(), |()| stop);
        outlet.close(stop).await;
    }
}

/// Reads no more from the upstream until the client has room for what came before.
async fn pump(
    mut reply: reqwest::Response,
    gate: &mut reply::Stream,
    outlet: &Outlet,
) -> Result<(), Stop> {
    loop {
        // A stream that breaks off ends like any other: the gate sees that it is unfinished.
        let chunk = reply.chunk().await.unwrap_or(None);
        let mut events = Vec::new();
        let judged = match &chunk {
            Some(chunk) => gate.push(chunk, &mut events).await,
            None => gate.finish(&mut events).await,
        };
        outlet.send(events).await?;
        judged?;
        if chunk.is_none() {
            return Ok(());
        }
    }
}

/// Relays a reply as it comes, and keeps `permit` until it is through.
fn untouched(reply: reqwest::Response, permit: impl Send + 'static) -> Response {
    let (status, headers) = (reply.status(), passed_headers(&reply));
    let chunks = stream::try_unfold((reply, permit), |(mut reply, permit)| async {
        let chunk = reply.chunk().await?;
        Ok::<_, reqwest::Error>(chunk.map(|chunk| (chunk, (reply, permit))))
    });
    (status, headers, Body::from_stream(chunks)).into_response()
}

fn asks_for_stream(request: &Json) -> bool {
    request.get("stream").and_then(JsonRef::as_bool) == Some(true)
}

/// Some upstreams give a stream no `Content-Type`.
fn is_stream(reply: &reqwest::Response, was_asked_for: bool) -> bool {
    let format = reply.headers().get(CONTENT_TYPE);
    format.map_or(was_asked_for, |format| {
        format
            .as_bytes()
            .to_ascii_lowercase()
            .starts_with(EVENT_STREAM.as_bytes())
    })
}

fn refuse_compressed(stream: &reqwest::Response) -> Result<(), Refusal> {
    match Encoding::of(stream.headers()) {
        Ok(None) => Ok(()),
        _ => Err(Refusal::bad_reply(
            "the upstream compressed a stream, though it was asked not to",
        )),
    }
}

/// An upstream's error in its own words, for a client that has been sent status 200 already.
fn late_error(status: StatusCode, body: &Bytes) -> Refusal {
    let error = conversation::parse(body);
    let message = error
        .as_ref()
        .and_then(|body| body.get("error")?.get("message")?.as_str());
    let message = message.map_or_else(|| format!("the upstream answered {status}"), String::from);
    let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    Refusal {
        status: if may_pass { 503 } else { status.as_u16() },
        code: "upstream_error",
        message: message.into(),
    }
}
