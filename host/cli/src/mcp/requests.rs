//! The client's requests that have no answer yet, and the batches that they came in.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::task::AbortHandle;

use super::guard::Call;
use super::message::Id;
use super::recent::Recent;
use super::wire::Outlet;

pub enum Stage {
    /// The request is being judged.
    Unsent(AbortHandle),
    /// The server has it. With a call, its response must be judged.
    Sent(Option<Call>),
    /// The response is being judged.
    Answered(AbortHandle),
}

/// The way back for one request.
pub enum Route {
    Alone,
    Batch(Arc<Batch>),
}

/// Gathers responses, and sends them as one list once no request has a route to it.
pub struct Batch {
    responses: parking_lot::Mutex<Vec<String>>,
}

impl Route {
    pub fn batch() -> Self {
        let responses = parking_lot::Mutex::default();
        Self::Batch(Arc::new(Batch { responses }))
    }

    /// The route for one of the requests that came together.
    pub fn branch(&self) -> Self {
        match self {
            Self::Alone => Self::Alone,
            Self::Batch(batch) => Self::Batch(Arc::clone(batch)),
        }
    }

    /// Ends the route, with a response or without one.
    pub fn finish(self, response: Option<String>, client: &Outlet) {
        let line = match self {
            Self::Alone => response,
            Self::Batch(batch) => {
                batch.responses.lock().extend(response);
                Arc::into_inner(batch)
                    .map(|batch| batch.responses.into_inner())
                    .filter(|responses| !responses.is_empty())
                    .map(|responses| format!("[{}]", responses.join(",")))
            }
        };
        if let Some(line) = line {
            client.send(line);
        }
    }
}

struct Request {
    stage: Stage,
    route: Route,
}

#[derive(Default)]
pub struct Requests {
    open: HashMap<Id, Request>,
    /// The server may still answer these, and that must not pass for the answer to a newer request.
    cancelled: Recent<Id, ()>,
}

impl Requests {
    pub fn is_taken(&self, id: &Id) -> bool {
        self.open.contains_key(id) || self.was_cancelled(id)
    }

    pub fn was_cancelled(&self, id: &Id) -> bool {
        self.cancelled.get(id).is_some()
    }

    pub fn put(&mut self, id: Id, stage: Stage, route: Route) {
        self.open.insert(id, Request { stage, route });
    }

    /// Takes out the request that a response with this id answers, if the server has one.
    pub fn take_sent(&mut self, id: &Id) -> Option<(Id, Option<Call>, Route)> {
        let id = match self.is_taken(id) {
            true => id.clone(),
            false => id.unquoted()?,
        };
        let Request { stage, route } = self.open.remove(&id)?;
        match stage {
            Stage::Sent(call) => Some((id, call, route)),
            _ => {
                self.put(id, stage, route);
                None
            }
        }
    }

    /// Takes a request out. That ends its judgement, and with it any question to a person.
    pub fn take(&mut self, id: &Id) -> Option<Route> {
        let Request { stage, route } = self.open.remove(id)?;
        match stage {
            Stage::Unsent(job) | Stage::Answered(job) => job.abort(),
            Stage::Sent(_) => self.cancelled.insert(id.clone(), ()),
        }
        Some(route)
    }

    /// The job that is judging this request or its response.
    pub fn job(&self, id: &Id) -> Option<tokio::task::Id> {
        match &self.open.get(id)?.stage {
            Stage::Unsent(job) | Stage::Answered(job) => Some(job.id()),
            Stage::Sent(_) => None,
        }
    }

    pub fn at(&self, wanted: impl Fn(&Stage) -> bool) -> impl Iterator<Item = &Id> {
        let open = self.open.iter();
        open.filter_map(move |(id, request)| wanted(&request.stage).then_some(id))
    }
}
