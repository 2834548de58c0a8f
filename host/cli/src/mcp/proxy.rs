//! The relay's loop. Nothing in it waits: each judgement is a job of its own.

mod routing;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::task::{self, AbortHandle, JoinSet};

use super::guard::{Call, Guard};
use super::message::{Body, INTERNAL_ERROR, Id};
use super::requests::{Requests, Route, Stage};
use super::server::Pipes;
use super::wire::{self, Event, Outlet, Side};

const CLOSED: &str = "the server takes no more requests";

/// What a job found should happen next.
enum Next {
    ToServer(Call, String),
    ToClient(String),
    /// Dropping the sender lets the next notification be judged.
    Notice(Option<String>, oneshot::Sender<()>),
}

pub struct Proxy {
    guard: Guard,
    events: mpsc::Receiver<Event>,
    client: Outlet,
    server: Outlet,
    requests: Requests,
    jobs: JoinSet<Next>,
    /// The request that each job is for. One that judges a notification has none.
    subjects: HashMap<task::Id, Id>,
    /// Closes when the last notification about a task has been judged.
    last_notice: Option<oneshot::Receiver<()>>,
    pub client_ended: bool,
    pub server_ended: bool,
}

impl Proxy {
    pub fn new(guard: Guard, pipes: Pipes, limit: usize) -> Self {
        let (sender, events) = mpsc::channel(4);
        let client = Outlet::new(Side::Client, io::stdout(), sender.clone());
        let server = Outlet::new(Side::Server, pipes.input, sender.clone());
        let backlogs = (Arc::clone(&server.backlog), Arc::clone(&client.backlog));
        wire::listen(Side::Client, io::stdin(), limit, backlogs.0, sender.clone());
        wire::listen(Side::Server, pipes.output, limit, backlogs.1, sender);
        Self {
            guard,
            events,
            client,
            server,
            requests: Requests::default(),
            jobs: JoinSet::new(),
            subjects: HashMap::new(),
            last_notice: None,
            client_ended: false,
            server_ended: false,
        }
    }

    /// Relays until `done` holds. Dropping this loses nothing.
    pub async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            tokio::select! {
                Some(event) = self.events.recv() => self.receive(event),
                Some(job) = self.jobs.join_next_with_id() => match job {
                    Ok((job, next)) => self.proceed(job, Some(next)),
                    Err(error) => self.proceed(error.id(), None),
                },
                else => std::future::pending().await,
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

    pub fn all_sent(&self) -> bool {
        let mut unsent = self.requests.at(|stage| matches!(stage, Stage::Unsent(_)));
        unsent.next().is_none()
    }

    pub fn is_server_open(&self) -> bool {
        self.server.is_open()
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Ends the server's input. Requests that have not reached it fail.
    pub fn close_server(&mut self) {
        self.server.close();
        self.fail_all(|stage| matches!(stage, Stage::Unsent(_)), CLOSED);
    }

    pub fn fail_unanswered(&mut self, cause: &str) {
        self.fail_all(|stage| matches!(stage, Stage::Sent(_)), cause);
    }

    pub async fn close_client(&mut self) {
        // The writer must not wait to report to a loop that has ended.
        self.events.close();
        self.client.drain().await;
    }

    /// Ends every judgement.
    pub async fn abandon(&mut self) {
        self.jobs.shutdown().await;
    }

    fn fail_all(&mut self, wanted: fn(&Stage) -> bool, cause: &str) {
        for id in Vec::from_iter(self.requests.at(wanted).cloned()) {
            if let Some(route) = self.requests.take(&id) {
                self.refuse(route, Some(&id), INTERNAL_ERROR, cause);
            }
        }
    }

    fn refuse(&self, route: Route, id: Option<&Id>, code: i32, why: &str) {
        route.finish(Some(Body::error(code, why).to(id)), &self.client);
    }

    fn start(&mut self, id: &Id, work: impl Future<Output = Next> + Send + 'static) -> AbortHandle {
        let job = self.jobs.spawn(work);
        self.subjects.insert(job.id(), id.clone());
        job
    }

    /// `next` is `None` if the job was aborted, or panicked.
    fn proceed(&mut self, job: task::Id, next: Option<Next>) {
        // A job can finish just as its request is cancelled, and the id can be in use again.
        let id = self.subjects.remove(&job);
        let id = id.filter(|id| self.requests.job(id) == Some(job));
        let request = id.and_then(|id| Some((self.requests.take(&id)?, id)));
        match (next, request) {
            (Some(Next::Notice(Some(message), _turn)), _) => self.client.send(message),
            (Some(Next::ToServer(call, message)), Some((route, id))) => {
                self.server.send(message);
                self.requests.put(id, Stage::Sent(Some(call)), route);
            }
            (Some(Next::ToClient(message)), Some((route, _))) => {
                route.finish(Some(message), &self.client)
            }
            (None, Some((route, id))) => {
                self.refuse(route, Some(&id), INTERNAL_ERROR, "it failed, and so denies")
            }
            _ => {}
        }
    }
}
