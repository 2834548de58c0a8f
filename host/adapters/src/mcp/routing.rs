//! The relay's loop, and where each message goes. Both sides are treated alike, with few exceptions.

use std::time::Instant;

use hookcell::printable;
use tokio::time::sleep_until;
use tracing::warn;

use super::call::{CANCELLED, Method, PROGRESS, cancelled_id};
use super::message::{
    Body, Defect, Envelope, ID_IS_TAKEN, INTERNAL_ERROR, INVALID_REQUEST, Id, Line, Message,
    PARSE_ERROR,
};
use super::object::Object;
use super::relay::{Peer, Relay, takes_no_requests};
use super::requests::ReplyTo;
use super::side::Side::{self, Client, Server};

impl Relay {
    /// Relays until `done` holds. This is cancel safe: no message is lost if it is dropped.
    pub async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let mut was_held_up = false;
        loop {
            if was_held_up {
                self.last_progress = Instant::now();
            }
            was_held_up = self.server.jobs.is_full();
            let deadline = self.stall_deadline();
            self.stalled = Instant::now() >= deadline;
            if done(self) {
                return;
            }
            // A client with too many open requests is slowed to the server's pace. If the server
            // stalls, the client is read again, since it may have a cancellation to send.
            let is_paused = self.client.requests.is_full() && !self.stalled;
            let awaits_progress = is_paused || (self.client.ended && !self.stalled);
            let has_room = |peer: &Peer| !peer.ended && !peer.jobs.is_full();
            let (client, server) = (&mut self.client, &mut self.server);
            tokio::select! {
                line = client.lines.recv(), if has_room(client) && !is_paused => {
                    self.receive(Client, line);
                }
                line = server.lines.recv(), if has_room(server) => self.receive(Server, line),
                output = client.jobs.next() => self.deliver(Client, output),
                output = server.jobs.next() => self.deliver(Server, output),
                () = client.writer.failed(), if client.writer.is_open() => {
                    self.client.writer.close();
                }
                () = server.writer.failed(), if server.writer.is_open() => self.close_server(),
                () = sleep_until(deadline.into()), if awaits_progress => {}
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

    fn receive(&mut self, from: Side, line: Option<Line>) {
        match line {
            Some(Line::One(message)) => self.route(from, message, &ReplyTo::Alone),
            Some(Line::Batch(messages)) => {
                let reply_to = match from {
                    Client => ReplyTo::batch(),
                    Server => ReplyTo::Alone,
                };
                for message in messages {
                    self.route(from, message, &reply_to);
                }
                reply_to.finish(None, &self.peer(from).writer);
            }
            None => self.peer(from).ended = true,
        }
    }

    fn route(&mut self, from: Side, message: Message, reply_to: &ReplyTo) {
        match message {
            Message::Request(id, method, message) => match self.refusal(from, &id) {
                Some(error) => self.refuse(from, reply_to.clone(), Some(&id), &error),
                None => self.judge_request(from, id, method, message, reply_to.clone()),
            },
            Message::Response(id, message) => self.response(from, &id, message),
            Message::Notification(method, message) => self.notification(from, method, message),
            Message::ErrorWithoutId(message) => self.judge_notification(from, None, message),
            Message::Invalid(envelope, defect) => self.invalid(from, envelope, defect, reply_to),
        }
    }

    /// The error for a request that cannot be taken on.
    fn refusal(&mut self, from: Side, id: &Id) -> Option<Body> {
        // The server is never paused, since its responses would wait behind its requests.
        let can_pause = from == Client && !self.stalled;
        if self.peer(from).requests.is_taken(id) {
            Some(Body::error(INVALID_REQUEST, ID_IS_TAKEN))
        } else if !self.peer(from.other()).writer.is_open() {
            let why = takes_no_requests(from.other());
            Some(Body::error(INTERNAL_ERROR, &why))
        } else if self.peer(from).requests.is_full() && !can_pause {
            let why = format!("the {} has too many requests to answer", from.other());
            Some(Body::error(INTERNAL_ERROR, &why))
        } else {
            None
        }
    }

    fn response(&mut self, from: Side, id: &Id, message: Object) {
        let requests = &mut self.peer(from.other()).requests;
        match requests.take_sent(id) {
            Some((id, call, reply_to)) => {
                self.last_progress = Instant::now();
                self.judge_response(from, id, call, message, reply_to);
            }
            None if requests.was_cancelled(id) => {}
            None => warn!("a response from the {from} answers no request, and was dropped"),
        }
    }

    fn notification(&mut self, from: Side, method: String, message: Object) {
        if from == Client && Method::of(&method).is_some() {
            let method = printable(&method);
            return warn!("the client's {method} has no id, and was dropped");
        }
        if from == Server && method == PROGRESS {
            self.last_progress = Instant::now();
        }
        if method == CANCELLED {
            let peer = self.peer(from);
            if let Some(reply_to) = cancelled_id(&message).and_then(|id| peer.requests.take(&id)) {
                reply_to.finish(None, &peer.writer);
            }
        }
        self.judge_notification(from, Some(method), message);
    }

    fn invalid(&mut self, from: Side, envelope: Envelope, defect: Defect, reply_to: &ReplyTo) {
        let why = match from {
            Client => format!("a message from the client {defect}"),
            Server => format!("a line from the server {defect}"),
        };
        warn!("{why}, and was dropped");
        let error = |code| Body::error(code, &why);
        match envelope {
            Envelope::Request(id) => {
                self.refuse(from, reply_to.clone(), Some(&id), &error(INVALID_REQUEST));
            }
            Envelope::Response(id) => {
                let asker = from.other();
                if let Some((id, _, reply_to)) = self.peer(asker).requests.take_sent(&id) {
                    self.last_progress = Instant::now();
                    self.refuse(asker, reply_to, Some(&id), &error(INTERNAL_ERROR));
                }
            }
            Envelope::Unknown if from == Client => {
                self.refuse(from, reply_to.clone(), None, &error(PARSE_ERROR));
            }
            // Servers print banners and logs here, and expect no reply to them.
            Envelope::Unknown => {}
        }
    }
}
