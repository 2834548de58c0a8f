//! The relay's loop, and where each message goes. No message waits for another's verdict.

use hookcell::printable;
use tracing::warn;

use super::call::{Method, TASK_NOTIFICATIONS};
use super::message::{
    Body, Envelope, INTERNAL_ERROR, INVALID_REQUEST, Id, Line, Message, PARSE_ERROR,
};
use super::object::Object;
use super::relay::{Relay, SERVER_CLOSED};
use super::requests::{ReplyTo, Stage};
use super::wire::{Side, WireEvent};

impl Relay {
    /// Relays until `done` holds. This is cancel safe: no message is lost if it is dropped.
    pub async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            tokio::select! {
                Some(event) = self.events.recv() => self.receive(event),
                output = self.jobs.next() => self.deliver(output),
            }
        }
    }

    /// Relays until `work` is done.
    pub async fn during(&mut self, work: impl Future<Output = ()>) {
        tokio::select! {
            () = self.until(|_| false) => {}
            () = work => {}
        }
    }

    fn receive(&mut self, event: WireEvent) {
        match event {
            WireEvent::Line(Side::Client, Line::One(message)) => {
                self.client_sent(message, &ReplyTo::Alone)
            }
            WireEvent::Line(Side::Client, Line::Batch(messages)) => {
                let reply_to = ReplyTo::batch();
                for message in messages {
                    self.client_sent(message, &reply_to);
                }
                reply_to.finish(None, &self.client);
            }
            WireEvent::Line(Side::Server, Line::One(message)) => self.server_sent(message),
            WireEvent::Line(Side::Server, Line::Batch(messages)) => {
                for message in messages {
                    self.server_sent(message);
                }
            }
            WireEvent::Eof(Side::Client) | WireEvent::WriteFailed(Side::Client) => {
                self.client_ended = true
            }
            WireEvent::Eof(Side::Server) => self.server_ended = true,
            WireEvent::WriteFailed(Side::Server) => self.close_server(),
        }
    }

    fn client_sent(&mut self, message: Message, reply_to: &ReplyTo) {
        match message {
            Message::Request(id, method, message) => {
                self.request(id, Method::of(&method), message, reply_to.clone());
            }
            Message::Notification(method, _) if Method::of(&method).is_some() => {
                warn!(
                    "the client's {} has no id, and was dropped",
                    printable(&method)
                );
            }
            Message::Notification(method, message) => {
                let params =
                    (method == "notifications/cancelled").then(|| message.object("params"));
                let id = params
                    .flatten()
                    .and_then(|params| Id::parse(params.get("requestId")?));
                if let Some(reply_to) = id.and_then(|id| self.requests.take(&id)) {
                    reply_to.finish(None, &self.client);
                }
                self.server.send(message.into_text());
            }
            Message::Response(_, message) | Message::ErrorWithoutId(message) => {
                self.server.send(message.into_text());
            }
            Message::Invalid(envelope, defect) => {
                let why = format!("a message from the client {defect}");
                warn!("{why}");
                match envelope {
                    Envelope::Request(id) => {
                        self.refuse(reply_to.clone(), Some(&id), INVALID_REQUEST, &why)
                    }
                    Envelope::Response(id) => self
                        .server
                        .send(Body::error(INTERNAL_ERROR, &why).to(Some(&id))),
                    Envelope::Unknown => self.refuse(reply_to.clone(), None, PARSE_ERROR, &why),
                }
            }
        }
    }

    fn request(&mut self, id: Id, method: Option<Method>, message: Object, reply_to: ReplyTo) {
        if self.requests.is_taken(&id) {
            let why = "an earlier request with this id may still be answered";
            return self.refuse(reply_to, Some(&id), INVALID_REQUEST, why);
        }
        if !self.server.is_open() {
            return self.refuse(reply_to, Some(&id), INTERNAL_ERROR, SERVER_CLOSED);
        }
        let Some(method) = method else {
            self.server.send(message.into_text());
            return self.requests.put(id, Stage::Sent(None), reply_to);
        };
        self.judge_request(id, method, message, reply_to);
    }

    fn server_sent(&mut self, message: Message) {
        match message {
            Message::Response(id, message) => self.response(&id, message),
            Message::Notification(method, message) if method.starts_with(TASK_NOTIFICATIONS) => {
                self.judge_notification(method, message);
            }
            Message::Request(_, _, message)
            | Message::Notification(_, message)
            | Message::ErrorWithoutId(message) => self.client.send(message.into_text()),
            Message::Invalid(envelope, defect) => {
                let why = format!("a line from the server {defect}");
                warn!("{why}, and was dropped");
                match envelope {
                    Envelope::Request(id) => self
                        .server
                        .send(Body::error(INVALID_REQUEST, &why).to(Some(&id))),
                    Envelope::Response(id) => {
                        if let Some((id, _, reply_to)) = self.requests.take_sent(&id) {
                            self.refuse(reply_to, Some(&id), INTERNAL_ERROR, &why);
                        }
                    }
                    Envelope::Unknown => {}
                }
            }
        }
    }

    fn response(&mut self, id: &Id, message: Object) {
        match self.requests.take_sent(id) {
            Some((id, Some(call), reply_to)) => self.judge_response(id, call, message, reply_to),
            Some((_, None, reply_to)) => reply_to.finish(Some(message.into_text()), &self.client),
            None if self.requests.was_cancelled(id) => {}
            None => {
                warn!("a response from the server answers no request, and was dropped")
            }
        }
    }
}
