//! One HTTP request of a client's, on its way to the server.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header::ACCEPT;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use reqwest::Response;
use uuid::Uuid;

use super::ledger::{Key, Pending, Scope};
use super::refusal::Refusal;
use super::state::Shared;
use crate::mcp::call::{self, CANCELLED, cancelled_id};
use crate::mcp::judge::Judge;
use crate::mcp::message::{Body, Envelope, ID_IS_TAKEN, INVALID_REQUEST, Id, Line, Message};
use crate::mcp::object::Object;
use crate::mcp::remote::mirror::{self, Mirror};
use crate::mcp::remote::{Failure, LAST_EVENT_ID, SESSION_ID, VERSION};
use crate::mcp::session_id::SessionId;
use crate::mcp::side::Side::{self, Client, Server};

/// The only headers of a client's that reach the server. Any other could hold its token.
const PASSED_ON: [HeaderName; 6] = [
    ACCEPT,
    SESSION_ID,
    VERSION,
    LAST_EVENT_ID,
    HeaderName::from_static("traceparent"),
    HeaderName::from_static("tracestate"),
];

pub struct Exchange {
    pub shared: Arc<Shared>,
    pub judge: Arc<Judge>,
    /// The session that has its labels.
    session: SessionId,
    /// What goes to the server.
    pub headers: HeaderMap,
    /// Where the ledger has the client's requests. With no MCP session, there is none until the
    /// stream can be resumed.
    scope: Option<Scope>,
    /// The requests in this POST.
    pub requests: HashMap<Id, Arc<Pending>>,
    /// The ids of the requests that its stream is to answer: its own, or those of the POST that it
    /// resumes.
    pub awaited: Arc<[Id]>,
    /// The answers that the proxy itself gives to some of its requests.
    pub refusals: Vec<String>,
    pub is_batch: bool,
    /// Its stream has had an event with an id.
    pub is_resumable: bool,
    /// The server has its requests, so their answers may come after it has ended.
    pub is_delivered: bool,
}

impl Exchange {
    pub fn new(shared: Arc<Shared>, session: SessionId, sent: &HeaderMap) -> Self {
        let passed_on = |name: HeaderName| Some((name.clone(), sent.get(name)?.clone()));
        let mut headers = HeaderMap::from_iter(PASSED_ON.into_iter().filter_map(passed_on));
        if mirror::is_stateless(headers.get(VERSION)) {
            headers.remove(SESSION_ID);
            headers.remove(LAST_EVENT_ID);
        }
        let resumed = headers.get(LAST_EVENT_ID).and_then(|event| {
            (shared.ledger).stream_of(event_scope(&session, &headers, event.as_bytes()))
        });
        let (resumed_scope, awaited) = resumed.unzip();
        let scope = headers.get(SESSION_ID).map(session_scope).or(resumed_scope);
        Self {
            judge: shared.sessions.judge(&session),
            shared,
            session,
            headers,
            scope,
            requests: HashMap::new(),
            awaited: awaited.unwrap_or_default(),
            refusals: Vec::new(),
            is_batch: false,
            is_resumable: false,
            is_delivered: false,
        }
    }

    /// Judges the messages of a POST that came with the headers `sent`. What is left to send, if any.
    pub async fn judge_body(
        &mut self,
        line: Line,
        sent: &HeaderMap,
    ) -> Result<Option<String>, Refusal> {
        let messages = match line {
            Line::One(message) => return self.judge_single(message, sent).await,
            Line::Batch(messages) => messages,
        };
        self.is_batch = true;
        let mut passed = Vec::new();
        for message in messages {
            let id = message.request_id().cloned();
            match self.judge_message(message).await {
                Ok(message) => passed.extend(message.map(Object::into_text)),
                Err(refusal) => self.refusals.push(refusal.to_body().to(id.as_ref())),
            }
        }
        Ok((!passed.is_empty()).then(|| format!("[{}]", passed.join(","))))
    }

    async fn judge_single(
        &mut self,
        message: Message,
        sent: &HeaderMap,
    ) -> Result<Option<String>, Refusal> {
        let is_mirrored =
            mirror::is_stateless(sent.get(VERSION)) || sent.contains_key(mirror::METHOD);
        let mut mirror = None;
        if let Message::Request(_, _, body) | Message::Notification(_, body) = &message
            && is_mirrored
        {
            let mirror = mirror.insert(Mirror::new(&self.judge, body, sent));
            if let Some(name) = mirror.mismatch(body, sent) {
                return Err(Refusal::HeaderMismatch(name));
            }
        }
        let passed = self.judge_message(message).await?;
        if let Some((mirror, message)) = mirror.zip(passed.as_ref()) {
            self.headers.extend(mirror.headers(message));
        }
        Ok(passed.map(Object::into_text))
    }

    async fn judge_message(&mut self, message: Message) -> Result<Option<Object>, Refusal> {
        match message {
            Message::Request(id, method, message) => {
                Ok(self.judge_request(id, &method, message).await)
            }
            Message::Response(id, message) => {
                let (key, request) = self.find(Server, &id).ok_or(Refusal::NoSuchRequest)?;
                let answer = request.answer(message).await;
                self.shared.ledger.recount(key, &request);
                Ok(answer.and_then(Object::parse))
            }
            Message::Notification(method, _) if call::Method::of(&method).is_some() => {
                Err(Refusal::CallWithoutId)
            }
            Message::Notification(method, message) => {
                Ok(self.judge_notification(Client, &method, message).await)
            }
            Message::ErrorWithoutId(message) => {
                Ok(self.judge.notification(Client, None, message).await)
            }
            Message::Invalid(Envelope::Unknown, defect) => Err(Refusal::Unparsed(defect)),
            Message::Invalid(_, defect) => Err(Refusal::Invalid(defect)),
        }
    }

    async fn judge_request(&mut self, id: Id, method: &str, message: Object) -> Option<Object> {
        let (request, key) = (Pending::new(&self.judge), self.key(Client, &id));
        let is_free = !self.requests.contains_key(&id)
            && (key.clone()).is_none_or(|key| self.shared.ledger.open(key, &request));
        if !is_free {
            let error = Body::error(INVALID_REQUEST, ID_IS_TAKEN);
            self.refusals.push(error.to(Some(&id)));
            return None;
        }
        self.requests.insert(id.clone(), Arc::clone(&request));
        let judging = self.judge.request(Client, method, message);
        match request.cancelled.run_until_cancelled(judging).await {
            Some(Ok((call, message))) => {
                request.call.set(call).ok();
                if let Some(key) = key {
                    self.shared.ledger.recount(key, &request);
                }
                return Some(message);
            }
            Some(Err(refusal)) => self.refusals.push(refusal.to(Some(&id))),
            None => {}
        }
        self.requests.remove(&id);
        if let Some(key) = key {
            self.shared.ledger.remove(&key, &request);
        }
        None
    }

    /// A cancellation also withdraws any question about its request, and drops a late answer.
    pub async fn judge_notification(
        &self,
        from: Side,
        method: &str,
        message: Object,
    ) -> Option<Object> {
        if method == CANCELLED
            && let Some((_, request)) = cancelled_id(&message).and_then(|id| self.find(from, &id))
        {
            request.cancelled.cancel();
        }
        self.judge.notification(from, Some(method), message).await
    }

    pub async fn send(&mut self, method: Method, body: Bytes) -> Result<Response, Failure> {
        if method == Method::POST {
            self.awaited = self.requests.keys().cloned().collect();
        }
        // The client may hang up while the server is at work, which cancels nothing in 2025.
        self.is_delivered = true;
        let response = self.shared.upstream.send(method, &self.headers, body).await;
        self.is_delivered = (response.as_ref()).is_ok_and(|reply| reply.status().is_success());
        let response = response?;
        if !self.headers.contains_key(SESSION_ID)
            && let Some(session) = response.headers().get(SESSION_ID)
        {
            self.headers.insert(SESSION_ID, session.clone());
            self.enter(session_scope(session));
        }
        Ok(response)
    }

    /// The client can resume the stream after the event with this id.
    pub fn note_event(&mut self, id: &str) {
        if mirror::is_stateless(self.headers.get(VERSION)) {
            return;
        }
        self.is_resumable = true;
        if self.scope.is_none() {
            self.enter(Scope::of(&[b"post", Uuid::new_v4().as_bytes()]));
        }
        // With no MCP session, only the event leads back to the scope.
        let is_needed = !self.awaited.is_empty() || !self.headers.contains_key(SESSION_ID);
        if let Some(scope) = self.scope.filter(|_| is_needed) {
            let event = event_scope(&self.session, &self.headers, id.as_bytes());
            (self.shared.ledger).note_event(event, (scope, Arc::clone(&self.awaited)));
        }
    }

    /// Waits until the client has cancelled a request of this POST, and waits for no other.
    pub fn abandoned(&self) -> impl Future<Output = ()> + use<> {
        let requests = Vec::from_iter(self.requests.values().cloned());
        async move {
            for request in &requests {
                request.settled.cancelled().await;
            }
            if !requests.iter().any(|it| it.cancelled.is_cancelled()) {
                std::future::pending::<()>().await;
            }
        }
    }

    /// Lets other exchanges in `scope` find this one's requests.
    fn enter(&mut self, scope: Scope) {
        self.scope = Some(scope);
        for (id, request) in &self.requests {
            self.shared.ledger.put((scope, Client, id.clone()), request);
        }
    }

    /// With no MCP session, a server can tell answers apart only by their ids. So its own are unique.
    pub fn key(&self, asker: Side, id: &Id) -> Option<Key> {
        let scope = match (asker, self.headers.contains_key(SESSION_ID)) {
            (Server, false) => Scope::of(&[b"server", self.session.as_str().as_bytes()]),
            _ => self.scope?,
        };
        Some((scope, asker, id.clone()))
    }

    /// The request of `asker`'s that the ledger has under this id.
    pub fn find(&self, asker: Side, id: &Id) -> Option<(Key, Arc<Pending>)> {
        let find = |id: &Id| {
            let key = self.key(asker, id)?;
            self.shared.ledger.get(&key).map(|request| (key, request))
        };
        find(id).or_else(|| find(&id.unquoted()?))
    }
}

/// Keeps in the ledger only the requests whose answer can still come, or come again.
impl Drop for Exchange {
    fn drop(&mut self) {
        for (id, request) in &self.requests {
            let is_over = !self.is_delivered || (request.is_answered() && !self.is_resumable);
            if let Some(key) = self.key(Client, id).filter(|_| is_over) {
                self.shared.ledger.remove(&key, request);
            }
        }
    }
}

fn session_scope(id: &HeaderValue) -> Scope {
    Scope::of(&[b"session", id.as_bytes()])
}

/// An event's id is unique only within the MCP session that `headers` name.
fn event_scope(session: &SessionId, headers: &HeaderMap, id: &[u8]) -> Scope {
    let mcp_session = headers.get(SESSION_ID).map(HeaderValue::as_bytes);
    let session = session.as_str().as_bytes();
    Scope::of(&[b"event", session, mcp_session.unwrap_or_default(), id])
}
