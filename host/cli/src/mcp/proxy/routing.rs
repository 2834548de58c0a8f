//! Where each message goes.

use tokio::sync::oneshot;

use super::{CLOSED, Next, Proxy};
use crate::mcp::guard::{Guard, Method};
use crate::mcp::message::{
    Body, INTERNAL_ERROR, INVALID_REQUEST, Id, Line, Message, PARSE_ERROR, Remains,
};
use crate::mcp::object::Object;
use crate::mcp::requests::{Route, Stage};
use crate::mcp::wire::{Event, Side};
use crate::terminal;

/// With more jobs than this, notifications about tasks are dropped. A client cannot rely on them.
const MAX_JOBS: usize = 4096;

impl Proxy {
    pub(super) fn receive(&mut self, event: Event) {
        match event {
            Event::Line(Side::Client, Line::One(message)) => {
                self.client_sent(message, &Route::Alone)
            }
            Event::Line(Side::Client, Line::Batch(messages)) => {
                let route = Route::batch();
                for message in messages {
                    self.client_sent(message, &route);
                }
                route.finish(None, &self.client);
            }
            Event::Line(Side::Server, Line::One(message)) => self.server_sent(message),
            Event::Line(Side::Server, Line::Batch(messages)) => {
                for message in messages {
                    self.server_sent(message);
                }
            }
            Event::End(Side::Client) | Event::Deaf(Side::Client) => self.client_ended = true,
            Event::End(Side::Server) => self.server_ended = true,
            Event::Deaf(Side::Server) => self.close_server(),
        }
    }

    fn client_sent(&mut self, message: Message, route: &Route) {
        match message {
            Message::Request(id, method, message) => {
                self.request(id, Method::of(&method), message, route.branch());
            }
            Message::Notification(method, _) if Method::of(&method).is_some() => {
                terminal::warn(&format!("the client's {method} has no id, and was dropped"));
            }
            Message::Notification(method, message) => {
                let params =
                    (method == "notifications/cancelled").then(|| message.object("params"));
                let id = params
                    .flatten()
                    .and_then(|params| Id::parse(params.get("requestId")?));
                if let Some(route) = id.and_then(|id| self.requests.take(&id)) {
                    route.finish(None, &self.client);
                }
                self.server.send(message.into_text());
            }
            Message::Response(_, message) | Message::Complaint(message) => {
                self.server.send(message.into_text());
            }
            Message::Broken(remains, why) => {
                let why = format!("a message from the client {why}");
                terminal::warn(&why);
                match remains {
                    Remains::Request(id) => {
                        self.refuse(route.branch(), Some(&id), INVALID_REQUEST, &why)
                    }
                    Remains::Response(id) => self
                        .server
                        .send(Body::error(INTERNAL_ERROR, &why).to(Some(&id))),
                    Remains::Nothing => self.refuse(route.branch(), None, PARSE_ERROR, &why),
                }
            }
        }
    }

    fn request(&mut self, id: Id, method: Option<Method>, message: Object, route: Route) {
        if self.requests.is_taken(&id) {
            let why = "an earlier request with this id may still be answered";
            return self.refuse(route, Some(&id), INVALID_REQUEST, why);
        }
        if !self.server.is_open() {
            return self.refuse(route, Some(&id), INTERNAL_ERROR, CLOSED);
        }
        let Some(method) = method else {
            self.server.send(message.into_text());
            return self.requests.put(id, Stage::Sent(None), route);
        };
        let (guard, to) = (self.guard.clone(), id.clone());
        let job = self.start(&id, async move {
            match guard.request(method, message).await {
                Ok((call, message)) => Next::ToServer(call, message.into_text()),
                Err(refusal) => Next::ToClient(refusal.to(Some(&to))),
            }
        });
        self.requests.put(id, Stage::Unsent(job), route);
    }

    fn server_sent(&mut self, message: Message) {
        match message {
            Message::Response(id, message) => self.response(&id, message),
            Message::Notification(method, message) if Guard::covers_notification(&method) => {
                self.notice(method, message);
            }
            Message::Request(_, _, message)
            | Message::Notification(_, message)
            | Message::Complaint(message) => self.client.send(message.into_text()),
            Message::Broken(remains, why) => {
                let why = format!("a line from the server {why}");
                terminal::warn(&format!("{why}, and was dropped"));
                match remains {
                    Remains::Request(id) => self
                        .server
                        .send(Body::error(INVALID_REQUEST, &why).to(Some(&id))),
                    Remains::Response(id) => {
                        if let Some((id, _, route)) = self.requests.take_sent(&id) {
                            self.refuse(route, Some(&id), INTERNAL_ERROR, &why);
                        }
                    }
                    Remains::Nothing => {}
                }
            }
        }
    }

    fn response(&mut self, id: &Id, message: Object) {
        match self.requests.take_sent(id) {
            Some((id, Some(call), route)) => {
                let guard = self.guard.clone();
                let job = self.start(&id, async move {
                    Next::ToClient(guard.response(&call, message).await.into_text())
                });
                self.requests.put(id, Stage::Answered(job), route);
            }
            Some((_, None, route)) => route.finish(Some(message.into_text()), &self.client),
            None if self.requests.was_cancelled(id) => {}
            None => {
                terminal::warn("a response from the server answers no request, and was dropped")
            }
        }
    }

    /// These are judged one after another, so that a task's states arrive in order.
    fn notice(&mut self, method: String, message: Object) {
        if self.jobs.len() >= MAX_JOBS {
            return;
        }
        let (guard, (turn, done)) = (self.guard.clone(), oneshot::channel());
        let earlier = self.last_notice.replace(done);
        self.jobs.spawn(async move {
            if let Some(earlier) = earlier {
                earlier.await.ok();
            }
            let message = guard.notification(&method, message).await;
            Next::Notice(message.map(Object::into_text), turn)
        });
    }
}
