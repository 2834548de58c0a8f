//! Requests whose answer may come in another HTTP exchange: on a resumed stream, or in a POST of the
//! client's. An answer is judged as part of the call that it belongs to, so that call must be found.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::mcp::call::Call;
use crate::mcp::judge::Judge;
use crate::mcp::message::Id;
use crate::mcp::object::Object;
use crate::mcp::side::Side;

/// Past either limit the oldest request is forgotten. An answer on its own POST still finds it.
const MAX_ENTRIES: NonZeroUsize = NonZeroUsize::new(16_384).unwrap();
const MAX_BYTES: usize = 64 << 20;
/// Of the ids that are kept with one event. A client chooses how long they are, and how many.
const MAX_ID_BYTES: usize = 1024;

/// Where an id names one request: an MCP session, or a single POST if there is none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(pub [u8; 32]);

impl Scope {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update(part.len().to_le_bytes());
            hash.update(part);
        }
        Self(hash.finalize().into())
    }
}

/// A request, from when it arrives.
pub struct Pending {
    /// Of the session that it was made in.
    judge: Arc<Judge>,
    /// Set once the request has passed.
    pub call: OnceLock<Call>,
    pub cancelled: CancellationToken,
    /// Cancelled once nobody waits for the server: it has answered, or the request is cancelled.
    pub settled: CancellationToken,
    answer: OnceCell<Answer>,
}

/// What is needed to give a repeated answer the same verdict.
struct Answer {
    digest: [u8; 32],
    rewritten: Option<String>,
}

impl Pending {
    pub fn new(judge: &Arc<Judge>) -> Arc<Self> {
        let cancelled = CancellationToken::new();
        Arc::new(Self {
            judge: Arc::clone(judge),
            call: OnceLock::new(),
            settled: cancelled.child_token(),
            cancelled,
            answer: OnceCell::new(),
        })
    }

    pub fn is_answered(&self) -> bool {
        self.answer.initialized()
    }

    /// What the asker gets for `response`. Only the first is judged. A repeat of it gives the same
    /// text, since the asker may have missed it, and any other response gives nothing.
    pub async fn answer(&self, response: Object) -> Option<String> {
        let call = self.call.get()?;
        let digest: [u8; 32] = Sha256::digest(response.text()).into();
        let judging = self.answer.get_or_init(|| async {
            let judged = self.judge.response(call, response.clone()).await;
            let rewritten = (judged.text() != response.text()).then(|| judged.into_text());
            Answer { digest, rewritten }
        });
        let answer = self.cancelled.run_until_cancelled(judging).await?;
        self.settled.cancel();
        let is_wanted = answer.digest == digest && !self.cancelled.is_cancelled();
        is_wanted.then(|| (answer.rewritten.clone()).unwrap_or_else(|| response.into_text()))
    }

    fn bytes(&self) -> usize {
        let answer = self
            .answer
            .get()
            .and_then(|answer| answer.rewritten.as_ref());
        let call = self
            .call
            .get()
            .map(|call| call.name.len() + call.args.len());
        call.unwrap_or(0) + answer.map_or(0, String::len)
    }
}

/// A request's scope, the side that made it, and its id.
pub type Key = (Scope, Side, Id);

/// The stream of a POST: where the ledger has its requests, and their ids.
pub type Stream = (Scope, Arc<[Id]>);

pub struct Ledger {
    requests: Mutex<Entries>,
    /// The stream on which each event came.
    events: Mutex<LruCache<Scope, Stream>>,
}

struct Entries {
    /// Each with the bytes that it was counted at.
    by_key: LruCache<Key, (Arc<Pending>, usize)>,
    bytes: usize,
}

impl Entries {
    fn put(&mut self, key: Key, request: &Arc<Pending>) {
        let bytes = key.2.bytes() + request.bytes();
        self.bytes += bytes;
        let replaced = self.by_key.push(key, (Arc::clone(request), bytes));
        self.bytes -= replaced.map_or(0, |(_, (_, bytes))| bytes);
        while self.bytes > MAX_BYTES && self.by_key.len() > 1 {
            self.bytes -= self.by_key.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }

    fn holds(&self, key: &Key, request: &Arc<Pending>) -> bool {
        (self.by_key.peek(key)).is_some_and(|(held, _)| Arc::ptr_eq(held, request))
    }
}

impl Ledger {
    pub fn new() -> Self {
        let by_key = LruCache::sparse(MAX_ENTRIES);
        Self {
            requests: Mutex::new(Entries { by_key, bytes: 0 }),
            events: Mutex::new(LruCache::sparse(MAX_ENTRIES)),
        }
    }

    /// Adds a request, unless an earlier one with its key may still be answered.
    pub fn open(&self, key: Key, request: &Arc<Pending>) -> bool {
        let mut entries = self.requests.lock();
        let is_free = (entries.by_key.peek(&key)).is_none_or(|(held, _)| held.is_answered());
        if is_free {
            entries.put(key, request);
        }
        is_free
    }

    /// Adds a request, in place of any with its key.
    pub fn put(&self, key: Key, request: &Arc<Pending>) {
        self.requests.lock().put(key, request);
    }

    /// Counts what a request has gained since it was added.
    pub fn recount(&self, key: Key, request: &Arc<Pending>) {
        let mut entries = self.requests.lock();
        if entries.holds(&key, request) {
            entries.put(key, request);
        }
    }

    pub fn get(&self, key: &Key) -> Option<Arc<Pending>> {
        let entries = self.requests.lock();
        (entries.by_key.peek(key)).map(|(request, _)| Arc::clone(request))
    }

    /// Forgets `request`, and leaves alone a newer one with its key.
    pub fn remove(&self, key: &Key, request: &Arc<Pending>) {
        let mut entries = self.requests.lock();
        if entries.holds(key, request) {
            entries.bytes -= entries.by_key.pop(key).map_or(0, |(_, bytes)| bytes);
        }
    }

    pub fn note_event(&self, event: Scope, (scope, ids): Stream) {
        let is_small = ids.iter().map(Id::bytes).sum::<usize>() <= MAX_ID_BYTES;
        let ids = if is_small { ids } else { Arc::default() };
        self.events.lock().put(event, (scope, ids));
    }

    pub fn stream_of(&self, event: Scope) -> Option<Stream> {
        self.events.lock().get(&event).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::{Id, Ledger, MAX_ID_BYTES, Scope};

    #[test]
    fn an_event_keeps_its_scope_and_only_short_ids() {
        let (ledger, event, scope) = (Ledger::new(), Scope::of(&[b"event"]), Scope::of(&[]));
        for (length, kept) in [(9, 1), (MAX_ID_BYTES, 0)] {
            ledger.note_event(event, (scope, [Id::named(&"x".repeat(length))].into()));
            let (found, ids) = ledger.stream_of(event).unwrap();
            assert!(found == scope && ids.len() == kept);
        }
    }
}
