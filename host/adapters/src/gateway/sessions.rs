//! Finds the session of a request, so that no two users share one.
//!
//! A client names its session in a header, or is recognised by its history. For that, the state
//! store has a link from the fingerprint of a session's latest request to the session. The next
//! request takes the link and leaves its own. So of two conversations that began alike, only one
//! goes on in the session, and the other gets a new one in which its history is judged afresh.

use std::num::NonZeroUsize;
use std::path::Path;

use axum::http::HeaderMap;
use hookcell::{Agent, Host, Json, JsonRef, Session, SessionError, printable};
use lru::LruCache;
use parking_lot::Mutex;
use tracing::warn;

use super::conversation::{self, Fingerprint, History};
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

/// A request's session, and the links to it that are yet to be saved.
pub struct Found {
    pub session: Session,
    /// From the request's fingerprint, if it opens a conversation.
    pub opening: Option<String>,
    /// From the response, if the next request may name only that.
    pub response: Option<ResponseLink>,
}

impl Sessions {
    pub fn new(host: Host) -> Self {
        let recent = Mutex::new(LruCache::new(WARM_SESSIONS));
        Self { host, recent }
    }

    pub async fn find(
        &self,
        api: Api,
        purpose: Purpose,
        headers: &HeaderMap,
        request: &Json,
    ) -> Result<Found, Refusal> {
        let key = key_of(headers);
        let mut named = SESSION_HEADERS.iter().filter_map(|name| headers.get(*name));
        if let Some(id) = named.find(|id| !id.is_empty()) {
            return Ok(Found {
                session: self.open(&named_id(&key, id.as_bytes()), false, headers)?,
                opening: None,
                response: None,
            });
        }
        let (id, opening) = self.recognise(api, purpose, &key, request).await?;
        let session = self.open(&id, opening.is_some(), headers)?;
        let response =
            (api == Api::Responses && purpose == Purpose::Generate).then(|| ResponseLink {
                host: self.host.clone(),
                key,
                session: id,
            });
        Ok(Found {
            session,
            opening,
            response,
        })
    }

    /// The session's id, and [`Found::opening`].
    async fn recognise(
        &self,
        api: Api,
        purpose: Purpose,
        key: &Fingerprint,
        request: &Json,
    ) -> Result<(String, Option<String>), Refusal> {
        let previous = request
            .get("previous_response_id")
            .and_then(JsonRef::as_str);
        if let Some(previous) = previous.filter(|_| api == Api::Responses) {
            let linked = self.host.link(&link_name(key, previous.as_bytes())).await?;
            return Ok((linked.unwrap_or_else(new_id), None));
        }

        let history = History::of(request, api, key.clone());
        // The same request again is a retry. An opening like another's may be anyone's, though.
        if history.has_reply
            && let Some(id) = self.host.link(&history.whole).await?
        {
            return Ok((id, None));
        }
        let mut found = None;
        for earlier in &history.earlier {
            found = self.host.replace_link(earlier, None).await?;
            if found.is_some() {
                break;
            }
        }
        if found.is_none() && !history.has_reply {
            // Counting an opening's tokens must not displace the link of the opening itself.
            let link = (purpose != Purpose::CountTokens).then_some(history.whole);
            return Ok((new_id(), link));
        }
        let id = found.unwrap_or_else(new_id);
        self.host.replace_link(&history.whole, Some(&id)).await?;
        Ok((id, None))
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

/// Lets a request with `previous_response_id` find the session that got that response.
pub struct ResponseLink {
    host: Host,
    key: Fingerprint,
    session: String,
}

impl ResponseLink {
    pub async fn save_from_reply(&self, body: &[u8]) -> Result<(), Refusal> {
        let reply = conversation::parse(body);
        let id = reply.as_ref().and_then(|reply| reply.get("id")?.as_str());
        self.save(id.as_deref()).await.map(drop)
    }

    /// Whether one of these events had the response's id.
    pub async fn save_from_events(&self, events: &[u8]) -> Result<bool, Refusal> {
        let id = events
            .split(|byte| matches!(byte, b'\n' | b'\r'))
            .find_map(|line| {
                let event = conversation::parse(line.strip_prefix(b"data:")?)?;
                Some(event.get("response")?.get("id")?.as_str()?.into_owned())
            });
        self.save(id.as_deref()).await
    }

    async fn save(&self, response: Option<&str>) -> Result<bool, Refusal> {
        if let Some(response) = response {
            let name = link_name(&self.key, response);
            self.host.replace_link(&name, Some(&self.session)).await?;
        }
        Ok(response.is_some())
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

fn link_name(key: &Fingerprint, id: impl AsRef<[u8]>) -> String {
    let mut fingerprint = key.clone();
    fingerprint.add(id);
    fingerprint.to_hex()
}

/// The digest keeps equal ids under different keys apart. The id after it is for readers of the log.
fn named_id(key: &Fingerprint, id: &[u8]) -> String {
    let digest = link_name(key, id);
    match id.len() <= MAX_SHOWN_ID && id.iter().all(u8::is_ascii_graphic) {
        true => format!("{AGENT}:{digest}:{}", String::from_utf8_lossy(id)),
        false => format!("{AGENT}:{digest}"),
    }
}

/// Ids that rise with time lie side by side in the state store, which then writes fewer pages.
fn new_id() -> String {
    format!("{AGENT}:{}", uuid::Uuid::now_v7().simple())
}
