//! What is on its way between the client and the server.

use std::io;
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::call::{Call, Method};
use super::jobs::Jobs;
use super::judge::Judge;
use super::message::{Body, INTERNAL_ERROR, Id};
use super::object::Object;
use super::requests::{ReplyTo, Requests, Stage};
use super::server::Pipes;
use super::wire::{self, Side, WireEvent, Writer};

pub const SERVER_CLOSED: &str = "the server takes no more requests";

/// With more jobs than this, notifications about tasks are dropped. A client cannot rely on them.
const MAX_JOBS: usize = 4096;

/// A message that has been judged, and where it goes.
pub enum Delivery {
    Request(Id, Call, String),
    Response(Id, String),
    /// `None` if it is withheld. Dropping the sender lets the next notification be judged.
    Notification(Option<String>, Option<oneshot::Sender<()>>),
}

pub struct Relay {
    judge: Arc<Judge>,
    pub events: mpsc::Receiver<WireEvent>,
    pub client: Writer,
    pub server: Writer,
    pub requests: Requests,
    pub jobs: Jobs<Delivery>,
    /// Closes when the latest notification about a task has been delivered.
    last_notification: Option<oneshot::Receiver<()>>,
    pub client_ended: bool,
    pub server_ended: bool,
}

impl Relay {
    /// The client is on this process's standard input and output.
    pub fn new(judge: Judge, pipes: Pipes, limit: usize) -> Self {
        let (sender, events) = mpsc::channel(4);
        let client = Writer::spawn(Side::Client, io::stdout(), sender.clone());
        let server = Writer::spawn(Side::Server, pipes.input, sender.clone());
        let (to_server, to_client) = (Arc::clone(&server.backlog), Arc::clone(&client.backlog));
        wire::spawn_reader(Side::Client, io::stdin(), limit, to_server, sender.clone());
        wire::spawn_reader(Side::Server, pipes.output, limit, to_client, sender);
        Self {
            judge: Arc::new(judge),
            events,
            client,
            server,
            requests: Requests::new(),
            jobs: Jobs::new(),
            last_notification: None,
            client_ended: false,
            server_ended: false,
        }
    }

    pub fn judge_request(&mut self, id: Id, method: Method, message: Object, reply_to: ReplyTo) {
        let (judge, to) = (Arc::clone(&self.judge), id.clone());
        let work = async move {
            match judge.request(method, message).await {
                Ok((call, message)) => Delivery::Request(to, call, message.into_text()),
                Err(refusal) => Delivery::Response(to.clone(), refusal.to(Some(&to))),
            }
        };
        let _job = self.jobs.spawn(work, failure(&id));
        self.requests
            .put(id, Stage::JudgingRequest { _job }, reply_to);
    }

    pub fn judge_response(&mut self, id: Id, call: Call, message: Object, reply_to: ReplyTo) {
        let (judge, to) = (Arc::clone(&self.judge), id.clone());
        let work =
            async move { Delivery::Response(to, judge.response(&call, message).await.into_text()) };
        let _job = self.jobs.spawn(work, failure(&id));
        self.requests
            .put(id, Stage::JudgingResponse { _job }, reply_to);
    }

    /// These are judged one after another, so that a task's states arrive in order.
    pub fn judge_notification(&mut self, method: String, message: Object) {
        if self.jobs.count() >= MAX_JOBS {
            return;
        }
        let (judge, (turn, delivered)) = (Arc::clone(&self.judge), oneshot::channel());
        let earlier = self.last_notification.replace(delivered);
        let work = async move {
            if let Some(earlier) = earlier {
                earlier.await.ok();
            }
            let message = judge.notification(&method, message).await;
            Delivery::Notification(message.map(Object::into_text), Some(turn))
        };
        // It has no id by which it could be cancelled.
        self.jobs
            .spawn(work, Delivery::Notification(None, None))
            .disarm();
    }

    /// Sends on a job's output. A cancelled job has none, so an id here is never a newer request's.
    pub fn deliver(&mut self, output: Option<Delivery>) {
        match output {
            Some(Delivery::Request(id, call, message)) => {
                if let Some(reply_to) = self.requests.take(&id) {
                    self.server.send(message);
                    self.requests.put(id, Stage::Sent(Some(call)), reply_to);
                }
            }
            Some(Delivery::Response(id, message)) => {
                if let Some(reply_to) = self.requests.take(&id) {
                    reply_to.finish(Some(message), &self.client);
                }
            }
            Some(Delivery::Notification(Some(message), _turn)) => self.client.send(message),
            Some(Delivery::Notification(None, _)) | None => {}
        }
    }

    pub fn all_sent(&self) -> bool {
        self.requests.at(is_unsent).next().is_none()
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.count() == 0
    }

    /// Ends the server's input. Requests that have not reached it fail.
    pub fn close_server(&mut self) {
        self.server.close();
        self.fail_all(is_unsent, SERVER_CLOSED);
    }

    pub fn fail_unanswered(&mut self, cause: &str) {
        self.fail_all(|stage| matches!(stage, Stage::Sent(_)), cause);
    }

    pub async fn close_client(&mut self) {
        // The writer must not wait to report to a loop that has ended.
        self.events.close();
        self.client.drain().await;
    }

    pub fn refuse(&self, reply_to: ReplyTo, id: Option<&Id>, code: i32, why: &str) {
        reply_to.finish(Some(Body::error(code, why).to(id)), &self.client);
    }

    fn fail_all(&mut self, wanted: fn(&Stage) -> bool, cause: &str) {
        for id in Vec::from_iter(self.requests.at(wanted).cloned()) {
            if let Some(reply_to) = self.requests.take(&id) {
                self.refuse(reply_to, Some(&id), INTERNAL_ERROR, cause);
            }
        }
    }
}

fn is_unsent(stage: &Stage) -> bool {
    matches!(stage, Stage::JudgingRequest { .. })
}

/// What the client gets if a job panics.
fn failure(id: &Id) -> Delivery {
    let error = Body::error(INTERNAL_ERROR, "it failed, and so denies");
    Delivery::Response(id.clone(), error.to(Some(id)))
}
