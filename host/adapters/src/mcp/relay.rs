//! What is on its way between the client and the server.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::call::Call;
use super::jobs::{Jobs, Start};
use super::judge::Judge;
use super::message::{Body, INTERNAL_ERROR, Id, Line};
use super::object::Object;
use super::requests::{ReplyTo, Requests, Stage};
use super::server::Pipes;
use super::side::Side;
use super::wire::{self, Writer};

/// A message that has been judged, and where it goes.
pub enum Delivery {
    /// The request with this id, which the other side is to answer.
    Request(Id, Box<Call>, String),
    /// The response to a request that this side made.
    Response(Side, Id, String),
    /// `None` if it is withheld.
    Notification(Option<String>),
}

/// The client or the server, and what it has sent.
pub struct Peer {
    pub lines: mpsc::Receiver<Line>,
    /// It writes no more.
    pub ended: bool,
    pub writer: Writer,
    /// Its requests that have no answer yet.
    pub requests: Requests,
    /// Its messages that are being judged.
    pub jobs: Jobs<Delivery>,
}

pub struct Relay {
    judge: Arc<Judge>,
    pub client: Peer,
    pub server: Peer,
    /// When the server last got a request, answered one, or reported progress.
    pub last_progress: Instant,
    pub stall_limit: Duration,
    /// The server has made no progress for `stall_limit`.
    pub stalled: bool,
}

impl Peer {
    fn new(lines: mpsc::Receiver<Line>, writer: Writer) -> Self {
        Self {
            lines,
            ended: false,
            writer,
            requests: Requests::new(),
            jobs: Jobs::new(),
        }
    }
}

impl Relay {
    /// The client is on this process's standard input and output.
    pub fn new(judge: Arc<Judge>, pipes: Pipes, max_line: usize, stall_limit: Duration) -> Self {
        let (to_client, to_server) = (Writer::spawn(io::stdout()), Writer::spawn(pipes.input));
        let from_client = wire::spawn_reader(io::stdin(), max_line, &to_server, &to_client);
        let from_server = wire::spawn_reader(pipes.output, max_line, &to_client, &to_server);
        Self {
            judge,
            client: Peer::new(from_client, to_client),
            server: Peer::new(from_server, to_server),
            last_progress: Instant::now(),
            stall_limit,
            stalled: false,
        }
    }

    pub fn peer(&mut self, side: Side) -> &mut Peer {
        match side {
            Side::Client => &mut self.client,
            Side::Server => &mut self.server,
        }
    }

    pub fn judge_request(
        &mut self,
        from: Side,
        id: Id,
        method: String,
        message: Object,
        reply_to: ReplyTo,
    ) {
        let (judge, to, bytes) = (Arc::clone(&self.judge), id.clone(), message.text().len());
        let work = async move {
            match judge.request(from, &method, message).await {
                Ok((call, message)) => Delivery::Request(to, Box::new(call), message.into_text()),
                Err(refusal) => Delivery::Response(from, to.clone(), refusal.to(Some(&to))),
            }
        };
        let Peer { jobs, requests, .. } = self.peer(from);
        let _job = jobs.spawn(Start::AtOnce, bytes, work, failure(from, &id));
        requests.put(id, Stage::JudgingRequest { _job }, reply_to);
    }

    pub fn judge_response(
        &mut self,
        from: Side,
        id: Id,
        call: Call,
        message: Object,
        reply_to: ReplyTo,
    ) {
        let (judge, to, asker) = (Arc::clone(&self.judge), id.clone(), from.other());
        let bytes = message.text().len() + call.args.len();
        let work = async move {
            Delivery::Response(asker, to, judge.response(&call, message).await.into_text())
        };
        let jobs = &mut self.peer(from).jobs;
        let _job = jobs.spawn(Start::AtOnce, bytes, work, failure(asker, &id));
        let requests = &mut self.peer(asker).requests;
        requests.put(id, Stage::JudgingResponse { _job }, reply_to);
    }

    /// With no `method`, the message is an error that has no id.
    pub fn judge_notification(&mut self, from: Side, method: Option<String>, message: Object) {
        if !self.peer(from.other()).writer.is_open() {
            return;
        }
        let (judge, bytes) = (Arc::clone(&self.judge), message.text().len());
        let work = async move {
            let message = judge.notification(from, method.as_deref(), message).await;
            Delivery::Notification(message.map(Object::into_text))
        };
        // It may be about a task that the result before it started. It has no id, so nothing can
        // cancel it.
        let (jobs, withheld) = (&mut self.peer(from).jobs, Delivery::Notification(None));
        jobs.spawn(Start::AfterEarlierJobs, bytes, work, withheld)
            .disarm();
    }

    /// Sends on a job's output. A cancelled job has none, so an id here is never a newer request's.
    pub fn deliver(&mut self, from: Side, output: Option<Delivery>) {
        match output {
            Some(Delivery::Request(id, call, message)) => {
                let requests = &mut self.peer(from).requests;
                if let Some(reply_to) = requests.take(&id) {
                    requests.put(id, Stage::Sent(call), reply_to);
                    self.peer(from.other()).writer.send(message);
                    if from == Side::Client {
                        self.last_progress = Instant::now();
                    }
                }
            }
            Some(Delivery::Response(asker, id, message)) => {
                let asker = self.peer(asker);
                if let Some(reply_to) = asker.requests.take(&id) {
                    reply_to.finish(Some(message), &asker.writer);
                }
            }
            Some(Delivery::Notification(Some(message))) => {
                self.peer(from.other()).writer.send(message);
            }
            Some(Delivery::Notification(None)) | None => {}
        }
    }

    /// When the server will count as stalled. Reading its input is progress too, and time in which
    /// its output was not being read does not count against it.
    pub fn stall_deadline(&self) -> Instant {
        let read = self.server.writer.last_write();
        let held_up = self.client.writer.last_full();
        self.last_progress.max(read).max(held_up) + self.stall_limit
    }

    pub fn all_sent(&self) -> bool {
        self.client.jobs.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.client.jobs.is_empty() && self.server.jobs.is_empty()
    }

    /// Whether nothing more can be written to the client.
    pub fn client_left(&self) -> bool {
        !self.client.writer.is_open()
    }

    /// Ends the server's input. Requests that have not reached it fail.
    pub fn close_server(&mut self) {
        self.server.writer.close();
        let is_unsent = |stage: &Stage| matches!(stage, Stage::JudgingRequest { .. });
        self.fail_all(is_unsent, &takes_no_requests(Side::Server));
    }

    /// Fails the requests that the server has, and withdraws those that it made.
    pub fn fail_unanswered(&mut self, cause: &str) {
        self.fail_all(|stage| matches!(stage, Stage::Sent(_)), cause);
        self.server.requests = Requests::new();
    }

    pub async fn cancel_jobs(&mut self) {
        tokio::join!(self.client.jobs.cancel_all(), self.server.jobs.cancel_all());
    }

    /// Answers a request of `asker`'s with an error.
    pub fn refuse(&mut self, asker: Side, reply_to: ReplyTo, id: Option<&Id>, error: &Body) {
        reply_to.finish(Some(error.to(id)), &self.peer(asker).writer);
    }

    fn fail_all(&mut self, wanted: fn(&Stage) -> bool, cause: &str) {
        let error = Body::error(INTERNAL_ERROR, cause);
        for id in Vec::from_iter(self.client.requests.at(wanted).cloned()) {
            if let Some(reply_to) = self.client.requests.take(&id) {
                self.refuse(Side::Client, reply_to, Some(&id), &error);
            }
        }
    }
}

pub fn takes_no_requests(side: Side) -> String {
    format!("the {side} takes no more requests")
}

/// What `asker` gets if a job panics.
fn failure(asker: Side, id: &Id) -> Delivery {
    let error = Body::error(INTERNAL_ERROR, "it failed, and so denies");
    Delivery::Response(asker, id.clone(), error.to(Some(id)))
}
