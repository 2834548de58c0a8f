//! Replaces a session that has expired, which a client on stdio cannot know of.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::Response;
use serde_json::json;
use tokio::time::timeout;
use uuid::Uuid;

use super::{Conversation, INITIALIZED};
use crate::mcp::message::{Id, Line, Message};
use crate::mcp::object::Object;
use crate::mcp::remote::{Failure, SESSION_ID, is_event_stream};

/// How long the client's calls wait for the log level and the subscriptions to be set again.
const PATIENCE: Duration = Duration::from_secs(2);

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
    /// Renews the `refused` session. False if it is still alive. It runs as a task of its own, so
    /// that a cancelled request does not leave it half done.
    pub(super) fn renew(
        self: &Arc<Self>,
        refused: HeaderValue,
    ) -> BoxFuture<'static, Result<bool, Failure>> {
        let this = Arc::clone(self);
        let task = tokio::spawn(self.stop.clone().run_until_cancelled_owned(async move {
            let _turn = this.renewing.lock().await;
            timeout(this.stall_limit, this.renew_in_turn(refused))
                .await
                .ok()
        }));
        async {
            task.await
                .ok()
                .flatten()
                .flatten()
                .ok_or(Failure::NoAnswer)?
        }
        .boxed()
    }

    async fn renew_in_turn(self: &Arc<Self>, refused: HeaderValue) -> Result<bool, Failure> {
        if self.session() != Some(refused) {
            return Ok(true);
        }
        let Some((_, initialize)) = self.state.lock().initialize.clone() else {
            return Ok(false);
        };
        // The refusal may have been about the request, which must then not be sent twice.
        let ping = Object::of([("jsonrpc", r#""2.0""#), ("method", r#""ping""#)]);
        if !may_mean_expiry(self.post_own(ping).await?.status()) {
            return Ok(false);
        }
        let (session, result) = self.shake_hands(initialize).await?;
        let withdrawals = self.state.lock().server_requests.renew();
        self.adopt_session(session);
        let this = Arc::clone(self);
        let repeating = async move { this.repeat_standing().await };
        let repeating = tokio::spawn(self.stop.clone().run_until_cancelled_owned(repeating));
        timeout(PATIENCE, repeating).await.ok();
        self.start_listening();
        for message in withdrawals.into_iter().chain(list_changes(&result)) {
            self.write(message).await;
        }
        Ok(true)
    }

    /// Gives the new session's id, and the result of `initialize`.
    async fn shake_hands(
        &self,
        initialize: Object,
    ) -> Result<(Option<HeaderValue>, Object), Failure> {
        let (none, body) = (HeaderMap::new(), initialize.into_text().into());
        let response = self.upstream.send(Method::POST, &none, body).await?;
        let session = response.headers().get(SESSION_ID).cloned();
        let result = self.read_result(response).await?;
        let mut headers = self.headers();
        headers.remove(SESSION_ID);
        headers.extend(session.clone().map(|session| (SESSION_ID, session)));
        let body = notification(INITIALIZED).into();
        succeeded(self.upstream.send(Method::POST, &headers, body).await?)?;
        Ok((session, result))
    }

    /// Posts a request whose answer the client does not wait for, and so under an id of ours.
    async fn post_own(&self, request: Object) -> Result<Response, Failure> {
        let id = Id::named(&format!("hookcell-{}", Uuid::new_v4()));
        self.post(&request.with("id", &id.to_string())).await
    }

    async fn repeat_standing(&self) {
        let standing = Vec::from_iter(self.state.lock().standing.0.values().cloned());
        for request in standing {
            let repeat = async { self.read_result(self.post_own(request).await?).await };
            if !matches!(timeout(self.stall_limit, repeat).await, Ok(Ok(_))) {
                let lost = "the server's new session did not take a subscription or the log level";
                self.judge.warn_once(lost);
            }
        }
    }

    /// Reads the reply to a request of ours up to its result. What comes before that is passed on.
    async fn read_result(&self, response: Response) -> Result<Object, Failure> {
        let result_of = |line| match line {
            Line::One(Message::Response(_, answer)) => answer.object("result"),
            _ => None,
        };
        if !is_event_stream(&response) {
            let body = self.upstream.read(succeeded(response)?).await?;
            return result_of(Line::parse(body)).ok_or(Failure::NoAnswer);
        }
        let mut frames = self.upstream.frames(response);
        while let Some(frame) = frames.next().await? {
            match Line::in_event(&frame) {
                Some(line @ Line::One(Message::Response(..))) => {
                    return result_of(line).ok_or(Failure::NoAnswer);
                }
                Some(line) => self.receive(line).await,
                None => {}
            }
        }
        Err(Failure::NoAnswer)
    }
}

fn succeeded(response: Response) -> Result<Response, Failure> {
    match response.status() {
        status if status.is_success() => Ok(response),
        status => Err(Failure::Status(status)),
    }
}

/// MCP says 404, but servers that follow the TypeScript SDK's examples answer 400.
pub fn may_mean_expiry(status: StatusCode) -> bool {
    [StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST].contains(&status)
}

fn notification(method: &str) -> String {
    json!({"jsonrpc": "2.0", "method": method}).to_string()
}

/// A server that has restarted may have other tools. These tell the client to list them again, for
/// each list of which the handshake's `result` says that it can change.
fn list_changes(result: &Object) -> impl Iterator<Item = String> {
    ["tools", "prompts", "resources"]
        .into_iter()
        .filter_map(|list| {
            let capabilities = result.object("capabilities")?;
            let can_change = capabilities.object(list)?.get("listChanged")? == "true";
            can_change.then(|| notification(&format!("notifications/{list}/list_changed")))
        })
}
