//! Picks the session in which a request is judged.
//!
//! An MCP session will not do by default: 2026-07-28 has none, and some clients open one for each
//! call, which would shed their labels. So the session follows the caller.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderValue};
use hookcell::Host;
use lru::LruCache;
use parking_lot::Mutex;

use super::access::Access;
use super::ledger::Scope;
use super::refusal::Refusal;
use super::server::HttpProxy;
use crate::http::headers;
use crate::mcp::judge::Judge;
use crate::mcp::remote::SESSION_ID;
use crate::mcp::session::ProxySession;
use crate::mcp::session_id::SessionId;

const SESSION_HEADER: &str = "x-hookcell-session";

/// Past this, the least recently used session is dropped from memory, with its warm stores and what
/// it knew of tools and tasks. Its labels and counts are in the state store.
const MAX_IN_MEMORY: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// What gets a session of its own, where neither the request nor the operator names one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionPer {
    /// Each caller: its own credential, if it sends one, and its address.
    Caller,
    /// Each MCP session, and each caller for requests that have none.
    McpSession,
}

pub struct Sessions {
    host: Host,
    proxy: HttpProxy,
    recent: Mutex<LruCache<String, Arc<Judge>>>,
}

impl Sessions {
    pub fn new(host: Host, proxy: HttpProxy) -> Self {
        let recent = Mutex::new(LruCache::sparse(MAX_IN_MEMORY));
        Self {
            host,
            proxy,
            recent,
        }
    }

    /// The session of a request that came from `peer` with the headers `sent`.
    pub fn id(
        &self,
        access: &Access,
        sent: &HeaderMap,
        peer: Option<IpAddr>,
    ) -> Result<SessionId, Refusal> {
        // Everyone has the proxy's own token, so it tells nobody apart.
        let credential = (sent.get(AUTHORIZATION))
            .filter(|_| !access.0.matches(headers::bearer(sent)))
            .map_or(&[][..], HeaderValue::as_bytes);
        if let Some(named) = sent.get(SESSION_HEADER) {
            let id = str::from_utf8(named.as_bytes()).ok();
            let id = id
                .and_then(|id| id.parse().ok())
                .ok_or(Refusal::BadSession)?;
            return Ok(match credential {
                [] => id,
                _ => derived(&[b"named", credential, named.as_bytes()]),
            });
        }
        if let Some(id) = &self.proxy.session {
            return Ok(id.clone());
        }
        let (name, url) = (&self.proxy.name, self.proxy.remote.url.as_str());
        let own = match (self.proxy.session_per, sent.get(SESSION_ID)) {
            (SessionPer::McpSession, Some(id)) => [b"session ", id.as_bytes()].concat(),
            _ => format!("address {:?}", forwarded_for(sent).or(peer)).into_bytes(),
        };
        Ok(derived(&[
            name.as_bytes(),
            url.as_bytes(),
            credential,
            &own,
        ]))
    }

    pub fn judge(&self, id: &SessionId) -> Arc<Judge> {
        let session = || ProxySession::new(&self.host, &self.proxy.name, Some(id));
        let mut recent = self.recent.lock();
        Arc::clone(recent.get_or_insert_ref(id.as_str(), || Arc::new(Judge::new(session()))))
    }
}

/// An id that gives none of `parts` away, since it goes into the log.
fn derived(parts: &[&[u8]]) -> SessionId {
    let id = format!("mcp:{}", hex::encode(&Scope::of(parts).0[..16]));
    id.parse().expect("it is short")
}

/// The client's address, as a load balancer gives it. Some add the port.
fn forwarded_for(sent: &HeaderMap) -> Option<IpAddr> {
    let list = sent.get("x-forwarded-for")?.to_str().ok()?;
    let first = list.split(',').next()?.trim();
    let with_port = || Some(first.parse::<SocketAddr>().ok()?.ip());
    first.parse().ok().or_else(with_port)
}
