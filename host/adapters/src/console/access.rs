//! Who may use the console: its own page, in the hands of someone with a token.
//!
//! The token travels in a header that only the page's script adds. A cookie would also be sent to
//! every other port of the same host, where the guarded agent can listen.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::refusal::Refusal;
use super::server::{Shared, blocking};
use super::tokens::Tokens;
use crate::http::headers;
use crate::http::limits::discard;

/// The console's access rule.
pub struct Access {
    /// Who may sign in.
    pub tokens: Tokens,
    /// The DNS names by which it is reached. `localhost` and IP addresses need no entry.
    pub hosts: Vec<String>,
}

/// The request extension that names who is signed in.
#[derive(Clone)]
pub(super) struct SignedIn(pub String);

impl Access {
    fn is_named(&self, authority: &Authority) -> bool {
        let host = authority.host();
        self.hosts.iter().any(|it| it.eq_ignore_ascii_case(host))
    }

    /// A page whose own name was pointed at this address (DNS rebinding) still sends that name.
    fn knows(&self, host: &Authority) -> bool {
        let is_address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
        is_address.is_ok() || host.host().eq_ignore_ascii_case("localhost") || self.is_named(host)
    }

    /// Whether the console's own page sent it, or no page at all.
    fn is_same_origin(&self, sent: &HeaderMap) -> bool {
        let is_own = |origin: &str| {
            let address = origin.strip_prefix("http://");
            let address = address.or(origin.strip_prefix("https://"))?;
            let address: Authority = address.parse().ok()?;
            // A proxy that serves the console under its name may put its own target in `Host`.
            let is_proxied = address.port().is_none() && self.is_named(&address);
            Some(is_proxied || address == host_of(sent)?)
        };
        let (site, origin) = (sent.get("sec-fetch-site"), sent.get(ORIGIN));
        site.is_none_or(|site| site == "same-origin" || site == "none")
            && origin.is_none_or(|origin| origin.to_str().ok().and_then(is_own) == Some(true))
    }

    /// Who makes a call of the API, if they may.
    async fn check(&self, method: &Method, sent: &HeaderMap) -> Result<SignedIn, Refusal> {
        if !self.is_same_origin(sent) {
            let why = "Only the console's own page may call this.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, "other_site", why));
        }
        let tokens = self.tokens.clone();
        let approvers = blocking(move || tokens.list()).await?.map_err(|error| {
            tracing::warn!("{error}");
            Refusal::unavailable("The tokens cannot be read. The console's own log says why.")
        })?;
        let unauthorized = |code, why: &str| Refusal::new(StatusCode::UNAUTHORIZED, code, why);
        if approvers.is_empty() {
            let why = "Nobody has a token yet. On the console's machine, run: hookcell console token add YOUR_NAME";
            return Err(unauthorized("no_approvers", why));
        }
        let token = headers::bearer(sent);
        let holder = token.and_then(|token| approvers.into_iter().find(|one| one.holds(token)));
        let why = "The token is missing, mistyped or revoked.";
        let holder = holder.ok_or_else(|| unauthorized("bad_token", why))?;
        if method == Method::POST && !headers::is_json_or_untyped(sent) {
            return Err(Refusal::bad_request("Send application/json."));
        }
        Ok(SignedIn(holder.name))
    }
}

fn host_of(sent: &HeaderMap) -> Option<Authority> {
    Authority::try_from(sent.get(HOST)?.as_bytes()).ok()
}

/// The middleware of every route.
pub(super) async fn check_host(
    state: Shared,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if !host_of(request.headers()).is_some_and(|host| state.access.knows(&host)) {
        discard(&mut request.into_body()).await;
        let why = "The console does not answer to this name. Start it with --console-host NAME.";
        return Err(Refusal::new(StatusCode::FORBIDDEN, "unknown_host", why));
    }
    Ok(next.run(request).await)
}

/// The middleware of the API.
pub(super) async fn sign_in(
    state: Shared,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    match state
        .access
        .check(request.method(), request.headers())
        .await
    {
        Ok(signed_in) => {
            request.extensions_mut().insert(signed_in);
            Ok(next.run(request).await)
        }
        Err(refusal) => {
            discard(&mut request.into_body()).await;
            Err(refusal)
        }
    }
}
