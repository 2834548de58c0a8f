//! Reads whole requests and replies, decompressed and within the limits.

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;

use super::Refusal;
use super::server::Shared;
use crate::http::encoding::{DecodeError, Encoding};
use crate::http::limits::{BodyError, read_body};
use crate::http::{SharedPermit, headers};
use crate::input::BYTE_ORDER_MARK;

/// A request's JSON text, and the permit that its call holds to the end.
pub async fn read_request(
    shared: &Shared,
    sent: &HeaderMap,
    body: Body,
    limit: usize,
) -> Result<(Bytes, SharedPermit), Refusal> {
    let (body, permit) = read_body(body, limit, &shared.calls).await?;
    // An upstream must not read the bytes as anything else than what was judged.
    if !headers::is_json_or_untyped(sent) || !is_utf8(sent) {
        let why = "send `Content-Type: application/json`, in UTF-8";
        return Err(Refusal::new(415, "not_json", why));
    }
    let permit = SharedPermit::new(permit, &shared.questions);
    let body = decode(sent, body, limit, &permit).await;
    let body = body.map_err(|error| match error {
        DecodeError::Limit(error) => error.into(),
        other => Refusal::new(415, "bad_encoding", format!("the body is refused: {other}")),
    })?;
    Ok((body, permit))
}

/// The body of a reply that is no stream.
pub async fn read_reply(
    mut reply: reqwest::Response,
    limit: usize,
    permit: &SharedPermit,
) -> Result<Bytes, Refusal> {
    let too_large = || Refusal::bad_reply("the upstream's reply is larger than max_context_mb");
    let broken = |_| {
        Refusal::new(
            503,
            "upstream_unreachable",
            "the upstream's reply broke off",
        )
    };
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > limit {
            return Err(too_large());
        }
        permit.grow(chunk.len()).map_err(BodyError::Full)?;
        body.extend_from_slice(&chunk);
    }
    let body = decode(reply.headers(), body.into(), limit, permit).await;
    body.map_err(|error| match error {
        DecodeError::Limit(BodyError::TooLarge) => too_large(),
        DecodeError::Limit(error) => error.into(),
        other => Refusal::bad_reply(format!("the upstream's reply is refused: {other}")),
    })
}

async fn decode(
    headers: &HeaderMap,
    body: Bytes,
    limit: usize,
    permit: &SharedPermit,
) -> Result<Bytes, DecodeError> {
    let Some(encoding) = Encoding::of(headers)? else {
        return Ok(body);
    };
    let permit = permit.clone();
    let decode = move || encoding.decode(&body, limit, |bytes| Ok(permit.grow(bytes)?));
    let plain = tokio::task::spawn_blocking(decode).await;
    let plain = Bytes::from(plain.map_err(|_| DecodeError::Damaged)??);
    Ok(plain.slice_ref(plain.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&plain)))
}

/// Whether there is at most one `Content-Type`, and it names no other character set.
fn is_utf8(headers: &HeaderMap) -> bool {
    let mut values = headers.get_all(CONTENT_TYPE).iter();
    let first = values.next().and_then(|value| value.to_str().ok());
    let first = first
        .unwrap_or_default()
        .to_ascii_lowercase()
        .replace(['"', ' '], "");
    let mut charsets = first
        .split(';')
        .filter(|parameter| parameter.contains("charset"));
    values.next().is_none() && charsets.all(|one| matches!(one, "charset=utf-8" | "charset=utf8"))
}
