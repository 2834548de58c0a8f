//! Reads and writes a session's entries for one request, and makes room when the store is full.
//!
//! An entry that is missing or damaged only means that its text is judged again.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use hookcell::{Session, SessionError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::warn;

use super::batch::{Batch, CHUNK, Entry, chunk_name, write};
use super::seal::{Key, KeyBuilder};

/// An entry may take a quarter of the session's room.
const MAX_CHUNKS: usize = 32;

/// An entry that is put this long after the last write is written at once. A person takes longer than
/// this to answer, and must not be asked again if the process is killed.
const MAX_DELAY: Duration = Duration::from_millis(20);

pub struct Memory<'a> {
    session: &'a Session,
    /// The JSON of each entry that this request has a use for, if it was there when it was read.
    used: HashMap<Key, Option<Vec<u8>>>,
    batch: Batch,
    flushed: Instant,
    /// The sealed entries that found no room.
    unsaved: Vec<Entry>,
}

impl<'a> Memory<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self {
            session,
            used: HashMap::new(),
            batch: Batch::new(session),
            flushed: Instant::now(),
            unsaved: Vec::new(),
        }
    }

    pub fn key(&self, purpose: &str) -> KeyBuilder {
        KeyBuilder::new(self.session.id(), purpose)
    }

    /// Reads these entries together, for [`Self::get`].
    pub async fn load(&mut self, mut keys: Vec<Key>) -> Result<(), SessionError> {
        let mut seen = HashSet::new();
        keys.retain(|key| !self.used.contains_key(key) && seen.insert(*key));
        // Nothing has been written for a session that waits for its link.
        if keys.is_empty() || self.batch.link.is_some() {
            return Ok(());
        }
        let names = Vec::from_iter(keys.iter().map(Key::name));
        let values = self.session.read_history(&names).await?;
        for (key, mut value) in keys.into_iter().zip(values) {
            let chunks = value.as_ref().and_then(|value| value.strip_prefix('#'));
            if let Some(chunks) = chunks.and_then(|count| count.parse::<usize>().ok()) {
                let names = Vec::from_iter((0..chunks.min(MAX_CHUNKS)).map(|n| chunk_name(key, n)));
                let chunks = self.session.read_history(&names).await?;
                value = chunks.into_iter().collect();
            }
            self.used
                .insert(key, value.and_then(|value| key.open(&value)));
        }
        Ok(())
    }

    /// An entry as it was when it was [loaded](Self::load).
    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        serde_json::from_slice(self.used.get(&key)?.as_ref()?).ok()
    }

    /// For a new session, to which `link` is to lead.
    pub fn with_link(mut self, link: Option<String>) -> Self {
        self.batch.link = link;
        self
    }

    /// Adds an entry to those that [`Self::flush`] writes together.
    pub async fn put(&mut self, key: Key, entry: &impl Serialize) -> Result<(), SessionError> {
        self.used.entry(key).or_default();
        let json = serde_json::to_vec(entry).ok();
        match json.and_then(|json| key.seal(json)) {
            Some(sealed) if sealed.len() <= MAX_CHUNKS * CHUNK => {
                self.unsaved.retain(|(earlier, _)| *earlier != key);
                self.batch.entries.push((key, sealed));
            }
            _ => warn!("a rewrite is too large to remember, so it is judged again on each turn"),
        }
        if self.flushed.elapsed() >= MAX_DELAY {
            self.flush().await?;
        }
        Ok(())
    }

    /// Writes what was put. An entry that finds no room waits for [`Self::finish`].
    pub async fn flush(&mut self) -> Result<(), SessionError> {
        let without_room = self.batch.write().await?;
        self.flushed = Instant::now();
        for entry in without_room {
            self.unsaved.retain(|(earlier, _)| *earlier != entry.0);
            if !write(self.session, std::slice::from_ref(&entry), None).await? {
                self.unsaved.push(entry);
            }
        }
        Ok(())
    }

    /// As [`Self::finish`], but a new session's short history is left for the caller to write. No
    /// request can need that before the reply to this one is out.
    pub async fn finish_or_leave(self) -> Result<Option<Batch>, SessionError> {
        let bytes = self.batch.entries.iter().map(|(_, sealed)| sealed.len());
        if self.batch.link.is_some() && bytes.sum::<usize>() <= CHUNK {
            return Ok(Some(self.batch));
        }
        self.finish().await.map(|()| None)
    }

    /// Writes what was put. If an entry finds no room, first forgets the turns that this request no
    /// longer holds.
    pub async fn finish(mut self) -> Result<(), SessionError> {
        self.flush().await?;
        if self.unsaved.is_empty() {
            return Ok(());
        }
        let used: HashSet<String> = self.used.keys().map(Key::name).collect();
        let is_used = |name: &str| used.contains(name.split('.').next().unwrap_or(name));
        self.session.prune_history(is_used).await?;
        for entry in self.unsaved.chunks(1) {
            if !write(self.session, entry, None).await? {
                warn!(
                    "a conversation is too long to remember, so its latest turns are judged again"
                );
                break;
            }
        }
        Ok(())
    }
}
