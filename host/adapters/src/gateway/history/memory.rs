//! Reads and writes a session's entries for one request, and makes room when the store is full.
//!
//! An entry that is missing or damaged only means that its text is judged again.

use std::collections::{HashMap, HashSet};

use hookcell::{Session, SessionError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::warn;

use super::seal::{Key, KeyBuilder};

/// A longer entry is cut into values of this size, which is under the store's limit. The value under
/// the entry's name is then `#` and their number, and they are under `name.0`, `name.1` and so on.
const CHUNK: usize = 60 * 1024;

/// An entry may take a quarter of the session's room.
const MAX_CHUNKS: usize = 32;

pub struct Memory<'a> {
    session: &'a Session,
    /// The JSON of each entry that this request has a use for, if it was there when it was read.
    used: HashMap<Key, Option<Vec<u8>>>,
    /// The sealed entries that found no room.
    unsaved: Vec<(Key, String)>,
}

impl<'a> Memory<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self {
            session,
            used: HashMap::new(),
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
        if keys.is_empty() {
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

    /// Writes an entry. If there is no room, it waits for [`Self::finish`].
    pub async fn put(&mut self, key: Key, entry: &impl Serialize) -> Result<(), SessionError> {
        self.used.entry(key).or_default();
        let json = serde_json::to_vec(entry).ok();
        match json.and_then(|json| key.seal(json)) {
            Some(sealed) if sealed.len() <= MAX_CHUNKS * CHUNK => {
                self.unsaved.retain(|(earlier, _)| *earlier != key);
                if !self.write(key, &sealed).await? {
                    self.unsaved.push((key, sealed));
                }
            }
            _ => warn!("a rewrite is too large to remember, so it is judged again on each turn"),
        }
        Ok(())
    }

    /// Whether there was room.
    async fn write(&self, key: Key, sealed: &str) -> Result<bool, SessionError> {
        if sealed.len() <= CHUNK {
            return self.session.write_history(&key.name(), sealed).await;
        }
        let chunks = sealed.len().div_ceil(CHUNK);
        for n in 0..chunks {
            let chunk = &sealed[n * CHUNK..sealed.len().min((n + 1) * CHUNK)];
            if !self
                .session
                .write_history(&chunk_name(key, n), chunk)
                .await?
            {
                return Ok(false);
            }
        }
        let count = format!("#{chunks}");
        self.session.write_history(&key.name(), &count).await
    }

    /// If an entry found no room, forgets the turns that this request no longer holds, and writes it.
    pub async fn finish(self) -> Result<(), SessionError> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        let used: HashSet<String> = self.used.keys().map(Key::name).collect();
        let is_used = |name: &str| used.contains(name.split('.').next().unwrap_or(name));
        self.session.prune_history(is_used).await?;
        for (key, sealed) in &self.unsaved {
            if !self.write(*key, sealed).await? {
                warn!(
                    "a conversation is too long to remember, so its latest turns are judged again"
                );
                break;
            }
        }
        Ok(())
    }
}

fn chunk_name(key: Key, number: usize) -> String {
    format!("{}.{number}", key.name())
}
