//! Finds the session of a request, so that no two users share one.
//!
//! A client names its session in a header, or is recognised by its history (`links`).

use std::num::NonZeroUsize;
use std::path::Path;

use axum::http::HeaderMap;
use hookcell::{Agent, Host, Json, Session, SessionError, printable};
use lru::LruCache;
use parking_lot::Mutex;
use tracing::warn;

use super::conversation::Fingerprint;
use super::links::Links;
use super::{AGENT, Api, Purpose, Refusal};

/// Ours, then Claude Code's, Codex's new and old, and those of OpenCode and others.
const SESSION_HEADERS: [&str; 7] = [
    "x-hookcell-session",
    "x-claude-code-session-id",
    "session-id",
    "session_id",
    "x-session-id",
    "x-opencode-session",
    "x-session-affinity",
];

/// How the names of the headers end in which vendors and routers take a key.
const KEY_HEADERS: [&str; 3] = ["authorization", "api-key", "subscription-key"];

const CWD_HEADER: &str = "x-hookcell-cwd";

/// A longer id of a client's is not spelled out in the session's.
const MAX_SHOWN_ID: usize = 128;

/// Dropping a session's last handle frees its warm stores, so those of recent ones are kept.
const WARM_SESSIONS: NonZeroUsize = NonZeroUsize::new(64).expect("not zero");

pub struct Sessions {
    host: Host,
    recent: Mutex<LruCache<String, Session>>,
}

impl Sessions {
    pub fn new(host: Host) -> Self {
        let recent = Mutex::new(LruCache::new(WARM_SESSIONS));
        Self { host, recent }
    }

    /// The links are for a request with no session header.
    pub async fn find(
        &self,
        api: Api,
        purpose: Purpose,
        headers: &HeaderMap,
        request: &Json,
    ) -> Result<(Session, Option<Links>), Refusal> {
        let key = key_of(headers);
        let mut named = SESSION_HEADERS.iter().filter_map(|name| headers.get(*name));
        if let Some(id) = named.find(|id| !id.is_empty()) {
            let id = named_id(&key, id.as_bytes());
            return Ok((self.open(&id, false, headers)?, None));
        }
        let links = Links::find(&self.host, api, purpose, key, request).await?;
        let session = self.open(&links.session, links.opening.is_some(), headers)?;
        Ok((session, Some(links)))
    }

    fn open(&self, id: &str, is_opening: bool, headers: &HeaderMap) -> Result<Session, Refusal> {
        let open = || match is_opening {
            true => self.host.unlinked_session(Agent::new(AGENT, AGENT), id),
            false => self.host.stored_session(Agent::new(AGENT, AGENT), id),
        };
        let session = self.recent.lock().get_or_insert_ref(id, open).clone();
        let Some(cwd) = headers.get(CWD_HEADER) else {
            return Ok(session);
        };
        let cwd = std::str::from_utf8(cwd.as_bytes()).ok();
        cwd.filter(|cwd| Path::new(cwd).is_absolute())
            .and_then(|cwd| session.with_cwd(cwd).ok())
            .ok_or_else(|| Refusal::invalid("X-Hookcell-Cwd must be an absolute path in UTF-8"))
    }
}

impl From<SessionError> for Refusal {
    fn from(error: SessionError) -> Self {
        warn!("{}", printable(&error.to_string()));
        Self::failed("the state store cannot be used: the gateway's own log says why")
    }
}

/// Stands for whichever keys the client sent, and cannot be turned back into them.
fn key_of(headers: &HeaderMap) -> Fingerprint {
    let is_key = |name: &str| KEY_HEADERS.iter().any(|end| name.ends_with(end));
    let keys = headers.iter().filter(|(name, _)| is_key(name.as_str()));
    let mut keys = Vec::from_iter(keys.map(|(_, value)| value.as_bytes()));
    keys.sort_unstable();
    let mut fingerprint = Fingerprint::default();
    fingerprint.add(keys.join(&b'\n'));
    fingerprint
}

/// The digest keeps equal ids under different keys apart. The id after it is for readers of the log.
fn named_id(key: &Fingerprint, id: &[u8]) -> String {
    let digest = key.with(id);
    match id.len() <= MAX_SHOWN_ID && id.iter().all(u8::is_ascii_graphic) {
        true => format!("{AGENT}:{digest}:{}", String::from_utf8_lossy(id)),
        false => format!("{AGENT}:{digest}"),
    }
}
