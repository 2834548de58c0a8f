//! The server's reply to one HTTP request, on its way to the client.

use std::sync::Arc;

use axum::http::Method;
use axum::http::header::ACCEPT;
use tracing::warn;

use super::exchange::Exchange;
use super::ledger::Pending;
use super::outlet::Outlet;
use crate::mcp::message::{Body, Id, Line, Message};
use crate::mcp::object::Object;
use crate::mcp::remote::{Failure, Frames, LAST_EVENT_ID};
use crate::mcp::side::Side::{Client, Server};
use crate::sse::Frame;

impl Exchange {
    /// The body for the client in place of a whole one with a status of success. Each request that it
    /// should have answered, and does not, gets an error.
    pub async fn judge_whole(&mut self, body: Vec<u8>, is_accepted: bool) -> Option<String> {
        let (mut messages, mut is_list) = (std::mem::take(&mut self.refusals), self.is_batch);
        if !body.trim_ascii().is_empty() {
            let mut line = Line::parse(body);
            if let [id] = &*self.awaited {
                line = line.addressed_to(id);
            }
            is_list |= matches!(line, Line::Batch(_));
            messages.extend(self.judge_line(line).await);
        }
        if !is_accepted {
            messages.extend(self.fail_unanswered(&Failure::NoAnswer.to_body()));
        }
        joined(messages, is_list)
    }

    /// What the client gets of a body with an error status. Clients tell the server's revision from
    /// these, so it changes only if the policy objects to it.
    pub async fn judge_error(&self, body: Vec<u8>) -> Option<String> {
        let text = String::from_utf8_lossy(&body).into_owned();
        match Line::parse(body) {
            Line::One(Message::Response(id, message)) if self.own(&id).is_some() => {
                self.judge_response(&id, message).await
            }
            Line::One(Message::Response(_, message) | Message::ErrorWithoutId(message)) => {
                let judged = self.judge.notification(Server, None, message).await;
                judged.map(Object::into_text)
            }
            _ if text.is_empty() => None,
            _ => self.judge.error_page(&text).await,
        }
    }

    /// Passes on a stream, until it ends or the client hangs up.
    pub async fn relay(&mut self, mut frames: Frames, client: &Outlet) {
        client
            .send_messages(std::mem::take(&mut self.refusals))
            .await;
        let failure = loop {
            let next = tokio::select! {
                next = frames.next() => next,
                () = client.closed() => return,
            };
            let frame = match next {
                Ok(Some(frame)) => frame.without_stray_lines(),
                // With no request of its own, it has nothing that a later GET could not bring.
                Ok(None) | Err(Failure::BrokenOff)
                    if self.is_resumable || self.requests.is_empty() =>
                {
                    return;
                }
                Ok(None) => break Failure::NoAnswer,
                Err(failure) => {
                    warn!("{failure}");
                    break failure;
                }
            };
            if let Some(id) = frame.id() {
                self.note_event(id);
            }
            // A client that can resume may come back for this verdict, so it is seen through.
            let judged = tokio::select! {
                judged = client.keeping_alive(self.judge_frame(frame)) => judged,
                () = client.closed(), if !self.is_resumable => return,
            };
            client.send(judged).await;
        };
        let errors = self.fail_unanswered(&failure.to_body());
        client.send_messages(errors).await;
    }

    /// An error for each request that it should have answered, and has not.
    pub fn fail_unanswered(&mut self, error: &Body) -> Vec<String> {
        self.is_delivered = false;
        let is_open = |id: &&Id| {
            let request = self.request(id);
            request.is_some_and(|(_, request)| !request.settled.is_cancelled())
        };
        let open = self.awaited.iter().filter(is_open);
        Vec::from_iter(open.map(|id| error.to(Some(id))))
    }

    async fn judge_frame(&self, frame: Frame) -> Frame {
        let data = frame.data().filter(|data| !data.trim().is_empty());
        let Some(data) = data.map(|data| data.into_owned()) else {
            return frame;
        };
        let line = Line::parse(data.clone().into_bytes());
        let is_list = matches!(line, Line::Batch(_));
        match joined(self.judge_line(line).await, is_list) {
            Some(judged) if judged == data => frame,
            Some(judged) => frame.with_data(&judged),
            None => frame.without_data(),
        }
    }

    async fn judge_line(&self, line: Line) -> Vec<String> {
        let mut passed = Vec::new();
        for message in line.into_messages() {
            passed.extend(match message.with_error_for_invalid_response() {
                Message::Response(id, message) => self.judge_response(&id, message).await,
                Message::Request(id, method, message) => {
                    self.judge_servers_request(&id, &method, message).await
                }
                Message::Notification(method, message) => {
                    (self.judge_notification(Server, &method, message).await).map(Object::into_text)
                }
                Message::ErrorWithoutId(message) => {
                    (self.judge.notification(Server, None, message).await).map(Object::into_text)
                }
                Message::Invalid(_, defect) => {
                    warn!("a message from the server {defect}, and was dropped");
                    None
                }
            });
        }
        passed
    }

    fn own(&self, id: &Id) -> Option<(&Id, &Arc<Pending>)> {
        (self.requests.get_key_value(id)).or_else(|| self.requests.get_key_value(&id.unquoted()?))
    }

    /// The client's request with this id, of this POST or of an earlier one.
    fn request(&self, id: &Id) -> Option<(Id, Arc<Pending>)> {
        let own = self.own(id);
        let other = || {
            self.find(Client, id)
                .map(|((_, _, id), request)| (id, request))
        };
        own.map(|(id, request)| (id.clone(), Arc::clone(request)))
            .or_else(other)
    }

    async fn judge_response(&self, id: &Id, message: Object) -> Option<String> {
        let Some((id, request)) = self.request(id) else {
            warn!("a response from the server answers no request, and was dropped");
            return None;
        };
        let answer = request.answer(message).await;
        if let Some(key) = self.key(Client, &id) {
            self.shared.ledger.recount(key, &request);
        }
        answer
    }

    /// The server gets the refusal of a request that is withheld, since it waits for an answer.
    async fn judge_servers_request(
        &self,
        id: &Id,
        method: &str,
        message: Object,
    ) -> Option<String> {
        match self.judge.request(Server, method, message).await {
            Ok((call, message)) => {
                let request = Pending::new(&self.judge);
                request.call.set(call).ok();
                self.shared.ledger.put(self.key(Server, id)?, &request);
                Some(message.into_text())
            }
            Err(refusal) => {
                let mut headers = self.headers.clone();
                // These two may be a GET's, and would not do for a POST.
                headers.remove(LAST_EVENT_ID);
                headers.remove(ACCEPT);
                let body = refusal.to(Some(id)).into();
                if let Err(failure) = self
                    .shared
                    .upstream
                    .send(Method::POST, &headers, body)
                    .await
                {
                    warn!("the refusal of the server's request was not delivered: {failure}");
                }
                None
            }
        }
    }
}

/// `messages` as a list, or else the only one.
pub fn joined(mut messages: Vec<String>, as_list: bool) -> Option<String> {
    match as_list && !messages.is_empty() {
        true => Some(format!("[{}]", messages.join(","))),
        false => messages.pop(),
    }
}
