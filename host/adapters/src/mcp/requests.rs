//! One side's requests that have no answer yet, and the batches that they came in.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use tokio_util::sync::DropGuard;

use super::call::Call;
use super::message::Id;
use super::wire::Writer;

/// Bounds the memory of a long session. The oldest id is forgotten first.
const MAX_CANCELLED: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();
/// Bounds on the open requests, whose arguments are kept until their responses are judged.
const MAX_OPEN: usize = 65_536;
const MAX_OPEN_BYTES: usize = 256 << 20;

/// How far a request has come. Dropping a stage cancels its job, and any question to a person.
pub enum Stage {
    JudgingRequest {
        _job: DropGuard,
    },
    /// The other side has it.
    Sent(Box<Call>),
    JudgingResponse {
        _job: DropGuard,
    },
}

/// Where a response goes: on a line of its own, or into the list that answers a batch.
#[derive(Clone)]
pub enum ReplyTo {
    Alone,
    Batch(Arc<Batch>),
}

/// Gathers responses, and sends them as one list when the last `ReplyTo` for it is finished.
pub struct Batch {
    responses: parking_lot::Mutex<Vec<String>>,
}

impl ReplyTo {
    pub fn batch() -> Self {
        let responses = parking_lot::Mutex::default();
        Self::Batch(Arc::new(Batch { responses }))
    }

    /// Delivers the response. A request that was cancelled has none.
    pub fn finish(self, response: Option<String>, asker: &Writer) {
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
            asker.send(line);
        }
    }
}

struct Request {
    stage: Stage,
    reply_to: ReplyTo,
    bytes: usize,
}

pub struct Requests {
    open: HashMap<Id, Request>,
    bytes: usize,
    /// The other side may still answer these, and that must not pass for the answer to a newer request.
    cancelled: LruCache<Id, ()>,
}

impl Requests {
    pub fn new() -> Self {
        Self {
            open: HashMap::new(),
            bytes: 0,
            cancelled: LruCache::sparse(MAX_CANCELLED),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.open.len() >= MAX_OPEN || self.bytes >= MAX_OPEN_BYTES
    }

    pub fn is_taken(&self, id: &Id) -> bool {
        self.open.contains_key(id) || self.was_cancelled(id)
    }

    pub fn was_cancelled(&self, id: &Id) -> bool {
        self.cancelled.contains(id)
    }

    pub fn put(&mut self, id: Id, stage: Stage, reply_to: ReplyTo) {
        let bytes = match &stage {
            Stage::Sent(call) => id.bytes() + call.name.len() + call.args.len(),
            // The job counts its message.
            _ => 0,
        };
        self.bytes += bytes;
        self.open.insert(
            id,
            Request {
                stage,
                reply_to,
                bytes,
            },
        );
    }

    fn remove(&mut self, id: &Id) -> Option<(Stage, ReplyTo)> {
        let request = self.open.remove(id)?;
        self.bytes -= request.bytes;
        Some((request.stage, request.reply_to))
    }

    /// Takes out the request that a response with this id answers, if the other side has one.
    pub fn take_sent(&mut self, id: &Id) -> Option<(Id, Call, ReplyTo)> {
        let id = match self.is_taken(id) {
            true => id.clone(),
            false => id.unquoted()?,
        };
        let (stage, reply_to) = self.remove(&id)?;
        match stage {
            Stage::Sent(call) => Some((id, *call, reply_to)),
            _ => {
                self.put(id, stage, reply_to);
                None
            }
        }
    }

    /// Takes a request out, which cancels its job.
    pub fn take(&mut self, id: &Id) -> Option<ReplyTo> {
        let (stage, reply_to) = self.remove(id)?;
        if matches!(stage, Stage::Sent(_)) {
            self.cancelled.put(id.clone(), ());
        }
        Some(reply_to)
    }

    pub fn at(&self, wanted: impl Fn(&Stage) -> bool) -> impl Iterator<Item = &Id> {
        let open = self.open.iter();
        open.filter_map(move |(id, request)| wanted(&request.stage).then_some(id))
    }
}
