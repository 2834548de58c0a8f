//! The MCP session of the 2025 revisions: its id, its revision and its end.

use axum::body::Bytes;
use axum::http::{HeaderValue, Method};

use super::Conversation;
use crate::mcp::message::Id;
use crate::mcp::object::Object;
use crate::mcp::remote::{SESSION_ID, VERSION};

/// On a response: the session that its request named.
#[derive(Clone)]
pub struct SentSession(pub HeaderValue);

impl Conversation {
    pub(super) fn session(&self) -> Option<HeaderValue> {
        self.state.lock().headers.get(SESSION_ID).cloned()
    }

    pub(super) fn adopt_session(&self, session: Option<HeaderValue>) {
        let headers = &mut self.state.lock().headers;
        headers.remove(SESSION_ID);
        headers.extend(session.map(|session| (SESSION_ID, session)));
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
