//! Reads `state.url`. No error here quotes it, since it may hold a password.

use redis::{ConnectionInfo, IntoConnectionInfo, RedisConnectionInfo, parse_redis_url};

use crate::state::error::StateError;

const SENTINEL_PORT: u16 = 26379;

/// The servers that a URL names.
pub(super) struct Endpoints {
    /// One server, some nodes of a cluster, or the sentinels. Each has the login and the database
    /// number for the server that holds the data.
    pub hosts: Vec<ConnectionInfo>,
    pub sentinel: Option<Sentinel>,
}

pub(super) struct Sentinel {
    /// The name under which the sentinels watch the primary.
    pub name: String,
    pub login: RedisConnectionInfo,
}

impl Endpoints {
    pub fn parse(url: &str) -> Result<Self, StateError> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let Some((scheme, mode @ ("sentinel" | "cluster"))) = scheme.split_once('+') else {
            return Ok(Self {
                hosts: vec![url.into_connection_info().map_err(malformed)?],
                sentinel: None,
            });
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, names) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let (name, database) = match mode {
            "sentinel" => path.split_once('/').unwrap_or((path, "")),
            _ => ("", path),
        };
        let (mut hosts, mut sentinel) = (Vec::new(), None);
        for host in names.split(',') {
            let mut url = parse_redis_url(&format!("{scheme}://{login}{host}/{database}?{query}"))
                .ok_or_else(|| malformed("a host did not parse"))?;
            if mode == "sentinel" {
                url.set_port(url.port().or(Some(SENTINEL_PORT))).ok();
                sentinel = Some(Sentinel::new(name, url.query_pairs())?);
            }
            hosts.push(url.into_connection_info().map_err(malformed)?);
        }
        Ok(Self { hosts, sentinel })
    }
}

impl Sentinel {
    fn new<T: AsRef<str>>(
        name: &str,
        query: impl Iterator<Item = (T, T)>,
    ) -> Result<Self, StateError> {
        if name.is_empty() {
            return Err(StateError::unavailable(
                "name the primary after the sentinels, as in \"redis+sentinel://HOST/mymaster\"",
            ));
        }
        let mut login = RedisConnectionInfo::default();
        for (key, value) in query {
            login = match key.as_ref() {
                "sentinel_username" => login.set_username(value),
                "sentinel_password" => login.set_password(value),
                _ => login,
            };
        }
        let name = name.to_owned();
        Ok(Self { name, login })
    }
}

fn malformed(cause: impl std::fmt::Display) -> StateError {
    StateError::unavailable(format!(
        "{cause}: check the URL, and percent-encode any punctuation in a password"
    ))
}
