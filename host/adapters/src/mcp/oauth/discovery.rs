//! Finds out whether a server wants a sign-in, and where.

use std::net::IpAddr;
use std::time::Duration;

use axum::http::header::{ACCEPT, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use reqwest::Url;
use rmcp::transport::auth::{AuthorizationManager, AuthorizationMetadata, OAuthAddressPolicy};
use serde_json::json;

use super::Error;
use crate::http::client::{cause, choose_ciphers, client};

pub const TIMEOUT: Duration = Duration::from_secs(15);

/// What a server asks of a client that has no credential.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SignIn {
    /// Nothing.
    None,
    /// It names an authorization server. It may still answer some requests without a token.
    OAuth,
    /// It refuses, and names none.
    Other,
}

/// Asks the server, with no credential.
///
/// # Errors
/// If it cannot be reached, or its metadata is unusable.
pub async fn sign_in_of(url: &Url) -> Result<SignIn, Error> {
    let url = resource(url);
    let challenge = challenge(&url, &HeaderMap::new()).await?;
    let manager = manager(&url).await?;
    let found = manager.resolve_metadata_from_challenge(challenge.as_deref());
    Ok(match (found.await?.source.is_discovered(), challenge) {
        (true, _) => SignIn::OAuth,
        (false, Some(_)) => SignIn::Other,
        (false, None) => SignIn::None,
    })
}

/// The server that a token is for: its URL, less the parts that may hold a key.
pub fn resource(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_query(None);
    url.set_fragment(None);
    url.set_password(None).ok();
    url.set_username("").ok();
    url
}

/// The `WWW-Authenticate` with which the server refuses a ping, if it refuses. It may be empty.
pub async fn challenge(url: &Url, headers: &HeaderMap) -> Result<Option<String>, Error> {
    let client = client(url).map_err(|error| Error::Unreachable(error.to_string()))?;
    let request = (client.post(url.clone()).timeout(TIMEOUT))
        .headers(headers.clone())
        .header(ACCEPT, "application/json, text/event-stream")
        .json(&json!({"jsonrpc": "2.0", "id": 0, "method": "ping"}));
    let response = (request.send().await).map_err(|error| Error::Unreachable(cause(error)))?;
    let values = response.headers().get_all(WWW_AUTHENTICATE).iter();
    let values = Vec::from_iter(values.filter_map(|value| value.to_str().ok()));
    match response.status() {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Ok(Some(values.join(", "))),
        status if status.is_server_error() || status.is_redirection() => {
            Err(Error::Unreachable(format!("it answered {status}")))
        }
        _ => Ok(None),
    }
}

/// A server's authorization server.
pub struct Authority {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
}

impl Authority {
    /// `challenge` is the server's `WWW-Authenticate`, if it has refused a request.
    pub async fn discover(resource: &Url, challenge: Option<&str>) -> Result<Self, Error> {
        require_tls("the server's URL", resource.as_str())?;
        let mut manager = manager(resource).await?;
        let found = manager.resolve_metadata_from_challenge(challenge).await?;
        if !found.source.is_discovered() && challenge.is_none() {
            return Err(Error::NotOffered);
        }
        let metadata = found.metadata;
        require_tls("the token endpoint", &metadata.token_endpoint)?;
        manager.set_metadata(metadata.clone());
        Ok(Self { manager, metadata })
    }
}

/// Only a server that is itself on a private network may send us to another address there.
async fn manager(url: &Url) -> Result<AuthorizationManager, Error> {
    choose_ciphers();
    let policy = OAuthAddressPolicy::new(url);
    let mut is_private = false;
    if let Some(name) = url.domain()
        && let Ok(mut addresses) = tokio::net::lookup_host((name, 0)).await
    {
        is_private = addresses.all(|address| !policy.allows_resolved_ip(address.ip()));
    }
    Ok(match is_private {
        true => AuthorizationManager::new_allowing_private_addresses(url.clone()).await?,
        false => AuthorizationManager::new(url.clone()).await?,
    })
}

pub fn require_tls(what: &'static str, url: &str) -> Result<(), Error> {
    let is_safe = |url: Url| match url.scheme() {
        "http" => loopback_address(&url).is_some(),
        scheme => scheme == "https",
    };
    match Url::parse(url).is_ok_and(is_safe) {
        true => Ok(()),
        false => Err(Error::Insecure(what)),
    }
}

pub fn loopback_address(url: &Url) -> Option<IpAddr> {
    match url.host_str()? {
        "localhost" => Some([127, 0, 0, 1].into()),
        host => (host.trim_matches(['[', ']']).parse().ok()).filter(IpAddr::is_loopback),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_spoken_to_without_tls() {
        for (url, is_safe) in [
            ("https://auth.example/token", true),
            ("http://localhost:1/", true),
            ("http://127.0.0.2/", true),
            ("http://[::1]/", true),
            ("http://auth.example/token", false),
            ("http://localhost.example/", false),
            ("http://localhost@auth.example/", false),
            ("file://localhost/etc/hosts", false),
            ("-x", false),
        ] {
            assert_eq!(require_tls("it", url).is_ok(), is_safe, "{url}");
        }
    }
}
