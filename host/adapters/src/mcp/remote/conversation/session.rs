//! The MCP session of the 2025 revisions: its id, its revision, its renewal and its end.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, Method};
use reqwest::Response;

use super::{Conversation, INITIALIZED};
use crate::mcp::message::{Id, Line, Message};
use crate::mcp::object::Object;
use crate::mcp::remote::{Failure, SESSION_ID, VERSION, is_event_stream};

/// On a response: the session that its request named.
#[derive(Clone)]
pub struct SentSession(pub HeaderValue);

impl Conversation {
    pub(super) fn adopt_session(&self, session: Option<HeaderValue>) {
        let headers = &mut self.state.lock().headers;
        headers.remove(SESSION_ID);
        headers.extend(session.map(|session| (SESSION_ID, session)));
    }

    /// A stdio client cannot know that its session has expired, so its handshake is repeated for it.
    /// False if the request that got this 404 had no session.
    pub(super) async fn renew_session(
        self: &Arc<Self>,
        not_found: &Response,
    ) -> Result<bool, Failure> {
        let initialize = self.state.lock().initialize.clone();
        let (Some(SentSession(expired)), Some((_, initialize))) =
            (not_found.extensions().get(), initialize)
        else {
            return Ok(false);
        };
        let _turn = self.renewing.lock().await;
        let mut headers = self.headers();
        if headers.remove(SESSION_ID).as_ref() != Some(expired) {
            return Ok(true);
        }
        let (none, body) = (HeaderMap::new(), initialize.into_text().into());
        let response = self.upstream.send(Method::POST, &none, body).await?;
        if !response.status().is_success() {
            return Err(Failure::Status(response.status()));
        }
        let session = response.headers().get(SESSION_ID).cloned();
        self.skip_to_answer(response).await?;
        headers.extend(session.clone().map(|session| (SESSION_ID, session)));
        let body = format!(r#"{{"jsonrpc":"2.0","method":"{INITIALIZED}"}}"#).into();
        self.upstream.send(Method::POST, &headers, body).await?;
        self.adopt_session(session);
        self.start_listening();
        Ok(true)
    }

    async fn skip_to_answer(&self, response: Response) -> Result<(), Failure> {
        if !is_event_stream(&response) {
            return self.upstream.read(response).await.map(drop);
        }
        let mut frames = self.upstream.frames(response);
        while let Some(frame) = frames.next().await? {
            let data = frame.data().unwrap_or_default().into_owned();
            if let Line::One(Message::Response(..)) = Line::parse(data.into_bytes()) {
                break;
            }
        }
        Ok(())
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
