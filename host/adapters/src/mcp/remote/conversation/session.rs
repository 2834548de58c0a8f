//! The MCP session of the 2025 revisions: its id, its revision, its renewal and its end.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use reqwest::Response;
use serde_json::json;
use tokio::time::timeout;
use uuid::Uuid;

use super::{Conversation, INITIALIZED};
use crate::mcp::message::{Id, Line, Message};
use crate::mcp::object::Object;
use crate::mcp::remote::{Failure, SESSION_ID, VERSION, is_event_stream};

/// On a response: the session that its request named.
#[derive(Clone)]
pub struct SentSession(pub HeaderValue);

/// The client's requests whose effect lasts for a session: its log level, and each subscription by
/// its URI.
#[derive(Default)]
pub struct Standing(BTreeMap<Option<String>, Object>);

impl Standing {
    pub fn note(&mut self, method: &str, request: &Object) {
        let uri = || request.object("params")?.string("uri");
        match method {
            "logging/setLevel" => self.0.insert(None, request.clone()),
            "resources/subscribe" => {
                uri().and_then(|uri| self.0.insert(Some(uri), request.clone()))
            }
            "resources/unsubscribe" => uri().and_then(|uri| self.0.remove(&Some(uri))),
            _ => None,
        };
    }
}

impl Conversation {
    pub(super) fn adopt_session(&self, session: Option<HeaderValue>) {
        let headers = &mut self.state.lock().headers;
        headers.remove(SESSION_ID);
        headers.extend(session.map(|session| (SESSION_ID, session)));
    }

    /// A stdio client cannot know that its session has expired, so its handshake is repeated for it.
    /// False unless that is why a request got this response.
    pub(super) async fn renew_session(
        self: &Arc<Self>,
        refusal: &Response,
    ) -> Result<bool, Failure> {
        let sent = refusal.extensions().get();
        let Some(SentSession(expired)) = sent.filter(|_| may_mean_expiry(refusal.status())) else {
            return Ok(false);
        };
        let Some((_, initialize)) = self.state.lock().initialize.clone() else {
            return Ok(false);
        };
        let _turn = self.renewing.lock().await;
        let mut headers = self.headers();
        if headers.get(SESSION_ID) != Some(expired) {
            return Ok(true);
        }
        if refusal.status() != StatusCode::NOT_FOUND {
            let ping = Object::of([("jsonrpc", r#""2.0""#), ("method", r#""ping""#)]);
            if !may_mean_expiry(self.post_own(&headers, ping).await?.status()) {
                return Ok(false);
            }
        }
        let (none, body) = (HeaderMap::new(), initialize.into_text().into());
        let response = self.upstream.send(Method::POST, &none, body).await?;
        if !response.status().is_success() {
            return Err(Failure::Status(response.status()));
        }
        let session = response.headers().get(SESSION_ID).cloned();
        let handshake = self.read_answer(response).await?;
        headers.remove(SESSION_ID);
        headers.extend(session.clone().map(|session| (SESSION_ID, session)));
        let body = notification(INITIALIZED).into();
        self.upstream.send(Method::POST, &headers, body).await?;
        self.repeat_standing(&headers).await?;

        let mut news = self.state.lock().server_requests.renew();
        self.adopt_session(session);
        self.start_listening();
        news.extend(handshake.iter().flat_map(list_changes));
        for message in news {
            self.write(message).await;
        }
        Ok(true)
    }

    /// Posts a request whose answer the client does not wait for, and so under an id of ours.
    async fn post_own(&self, headers: &HeaderMap, request: Object) -> Result<Response, Failure> {
        let id = Id::named(&format!("hookcell-{}", Uuid::new_v4()));
        let body = request.with("id", &id.to_string()).into_text().into();
        self.upstream.send(Method::POST, headers, body).await
    }

    async fn repeat_standing(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let standing = Vec::from_iter(self.state.lock().standing.0.values().cloned());
        for request in standing {
            let response = self.post_own(headers, request).await?;
            // A resource may be gone, which must not cost the client its session.
            timeout(self.stall_limit, self.read_answer(response))
                .await
                .ok();
        }
        Ok(())
    }

    /// Reads a reply up to its answer, and passes nothing on.
    async fn read_answer(&self, response: Response) -> Result<Option<Object>, Failure> {
        let answer_in = |data| match Line::parse(data) {
            Line::One(Message::Response(_, answer)) => Some(answer),
            _ => None,
        };
        if !is_event_stream(&response) {
            return self.upstream.read(response).await.map(answer_in);
        }
        let mut frames = self.upstream.frames(response);
        while let Some(frame) = frames.next().await? {
            let data = frame.data().unwrap_or_default().into_owned();
            if let Some(answer) = answer_in(data.into_bytes()) {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    pub(super) fn note_version(&self, id: &Id, response: &Object) {
        let mut state = self.state.lock();
        let is_handshake = (state.initialize.as_ref())
            .is_some_and(|(own, _)| own == id || Some(own) == id.unquoted().as_ref());
        if is_handshake
            && !state.headers.contains_key(VERSION)
            && let Some(result) = response.object("result")
            && let Some(Ok(version)) = result.string("protocolVersion").map(HeaderValue::try_from)
        {
            state.headers.insert(VERSION, version);
        }
    }

    /// The server is free to refuse this, and would let the session expire anyway.
    pub async fn end_session(&self) {
        let headers = self.headers();
        if headers.contains_key(SESSION_ID) {
            let request = self.upstream.send(Method::DELETE, &headers, Bytes::new());
            request.await.ok();
        }
    }
}

/// MCP says 404, but servers that follow the TypeScript SDK's examples answer 400.
fn may_mean_expiry(status: StatusCode) -> bool {
    [StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST].contains(&status)
}

fn notification(method: &str) -> String {
    json!({"jsonrpc": "2.0", "method": method}).to_string()
}

/// A server that has restarted may have other tools. These tell the client to list them again, for
/// each list of which `handshake` says that it can change.
fn list_changes(handshake: &Object) -> impl Iterator<Item = String> {
    ["tools", "prompts", "resources"]
        .into_iter()
        .filter_map(|list| {
            let capabilities = handshake.object("result")?.object("capabilities")?;
            let can_change = capabilities.object(list)?.get("listChanged")? == "true";
            can_change.then(|| notification(&format!("notifications/{list}/list_changed")))
        })
}
