//! Entries that wait to be written. One write costs about as much as judging a short prompt, however
//! many entries it has.

use hookcell::{Session, SessionError};
use tokio::runtime::Handle;

use super::seal::Key;

/// A longer entry is cut into values of this size, which is under the store's limit. The value under
/// the entry's name is then `#` and their number, and they are under `name.0`, `name.1` and so on.
pub(super) const CHUNK: usize = 60 * 1024;

/// An entry's key, and its sealed text.
pub(super) type Entry = (Key, String);

pub struct Batch {
    session: Session,
    pub(super) entries: Vec<Entry>,
    /// The link to a new session, which nobody can find before this is written.
    pub(super) link: Option<String>,
}

impl Batch {
    pub(super) fn new(session: &Session) -> Self {
        Self {
            session: session.clone(),
            entries: Vec::new(),
            link: None,
        }
    }

    /// Writes all of it, and gives back the entries if some found no room.
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn write(&mut self) -> Result<Vec<Entry>, SessionError> {
        let link = self.link.take();
        let written = write(&self.session, &self.entries, link.as_deref()).await;
        let entries = std::mem::take(&mut self.entries);
        Ok(if written? { Vec::new() } else { entries })
    }
}

/// A client that hangs up drops its request. What was decided until then still holds for its retry.
impl Drop for Batch {
    fn drop(&mut self) {
        let (entries, link) = (std::mem::take(&mut self.entries), self.link.take());
        if (!entries.is_empty() || link.is_some())
            && let Ok(runtime) = Handle::try_current()
        {
            let session = self.session.clone();
            runtime.spawn(async move { write(&session, &entries, link.as_deref()).await.ok() });
        }
    }
}

/// Says whether all entries found room.
pub(super) async fn write(
    session: &Session,
    entries: &[Entry],
    link: Option<&str>,
) -> Result<bool, SessionError> {
    let count = |(_, sealed): &Entry| format!("#{}", sealed.len().div_ceil(CHUNK));
    let counts = Vec::from_iter(entries.iter().map(count));
    let mut values = Vec::new();
    for ((key, sealed), count) in entries.iter().zip(&counts) {
        if sealed.len() <= CHUNK {
            values.push((key.name(), sealed.as_str()));
            continue;
        }
        for (n, start) in (0..sealed.len()).step_by(CHUNK).enumerate() {
            let chunk = &sealed[start..sealed.len().min(start + CHUNK)];
            values.push((chunk_name(*key, n), chunk));
        }
        values.push((key.name(), count));
    }
    session.write_history(&values, link).await
}

pub(super) fn chunk_name(key: Key, number: usize) -> String {
    format!("{}.{number}", key.name())
}
