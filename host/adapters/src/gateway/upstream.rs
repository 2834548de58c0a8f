//! Where requests go, and which headers cross in each direction.

use std::str::FromStr;

use axum::body::Bytes;
use axum::http::header::{ACCEPT_ENCODING, CONNECTION};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use reqwest::{Client, Request, Response, Url};
use tracing::warn;

use super::Refusal;
use super::routes::{Route, Vendor};
use crate::http::client::{ClientError, cause, client};

/// They describe one connection, and not the message.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// They describe a body's bytes, which judging may change.
const OF_THE_BODY: [&str; 6] = [
    "content-length",
    "content-encoding",
    "content-md5",
    "content-digest",
    "repr-digest",
    "digest",
];

/// Some servers let these choose another host, route or method than the one that was checked.
const REROUTING: [&str; 7] = [
    "host",
    "x-forwarded-host",
    "x-original-url",
    "x-rewrite-url",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
];

/// An upstream's address, as its vendor's SDK takes it.
#[derive(Clone)]
pub struct BaseUrl(Url);

impl FromStr for BaseUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = Url::parse(text).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("give a URL that starts with https:// or http://")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("leave the login out: each client sends its own key");
        }
        Ok(Self(url))
    }
}

struct Upstream {
    base: Url,
    client: Client,
}

/// The upstream of each vendor's routes, if it has one.
pub struct Upstreams {
    openai: Option<Upstream>,
    anthropic: Option<Upstream>,
}

impl Upstreams {
    /// Sets up the clients. Nothing is contacted yet.
    ///
    /// # Errors
    /// If TLS cannot be set up.
    pub fn new(openai: Option<BaseUrl>, anthropic: Option<BaseUrl>) -> Result<Self, ClientError> {
        let connect = |BaseUrl(base)| client(&base).map(|client| Upstream { base, client });
        Ok(Self {
            openai: openai.map(connect).transpose()?,
            anthropic: anthropic.map(connect).transpose()?,
        })
    }

    fn of(&self, vendor: Vendor) -> (&'static str, Option<&Upstream>) {
        match vendor {
            Vendor::OpenAi => ("openai", self.openai.as_ref()),
            Vendor::Anthropic => ("anthropic", self.anthropic.as_ref()),
        }
    }

    pub(super) fn names(&self) -> Vec<&'static str> {
        let all = [Vendor::OpenAi, Vendor::Anthropic].map(|vendor| self.of(vendor));
        Vec::from_iter(
            all.iter()
                .filter_map(|(name, upstream)| upstream.map(|_| *name)),
        )
    }

    /// The upstream's request for a client's, as yet without a body.
    pub(super) fn prepare(&self, route: &Route<'_>, head: &Parts) -> Result<Outgoing, Refusal> {
        let (name, upstream) = self.of(route.vendor);
        let missing = || {
            let path = head.uri.path();
            Refusal::unsupported(format!(
                "{path} has no upstream: start the gateway with --{name} URL"
            ))
        };
        let Upstream { base, client } = upstream.ok_or_else(missing)?;
        let mut url = base.clone();
        url.set_path(&format!(
            "{}{}",
            base.path().trim_end_matches('/'),
            route.suffix
        ));
        let queries = Vec::from_iter(base.query().into_iter().chain(head.uri.query()));
        url.set_query(Some(queries.join("&").as_str()).filter(|_| !queries.is_empty()));

        let mut request = Request::new(head.method.clone(), url);
        *request.headers_mut() = end_to_end(&head.headers, |name| {
            let is_ours = name == "expect" || name.starts_with("x-hookcell-");
            is_ours || OF_THE_BODY.contains(&name) || REROUTING.contains(&name)
        });
        let plain = HeaderValue::from_static("identity");
        request.headers_mut().insert(ACCEPT_ENCODING, plain);
        Ok(Outgoing {
            name,
            client: client.clone(),
            request,
        })
    }
}

/// A request that is yet to be sent upstream.
pub(super) struct Outgoing {
    name: &'static str,
    client: Client,
    request: Request,
}

impl Outgoing {
    /// Waits for the head of the reply. Dropping the future or the reply cancels the call.
    pub async fn send(mut self, body: Option<Bytes>) -> Result<Response, Refusal> {
        *self.request.body_mut() = body.map(Into::into);
        let name = self.name;
        let reply = self.client.execute(self.request).await.map_err(|error| {
            let why = format!("the --{name} upstream did not answer: {}", cause(error));
            warn!("{}", hookcell::printable(&why));
            Refusal::new(503, "upstream_unreachable", why)
        })?;
        // The SDKs follow a redirect, and would take the unjudged request there themselves.
        if reply.status().is_redirection() && reply.status() != StatusCode::NOT_MODIFIED {
            let why = format!("the upstream answered with a redirect: give --{name} the final URL");
            return Err(Refusal::bad_reply(why));
        }
        Ok(reply)
    }
}

/// The headers of a reply whose body passes untouched.
pub(super) fn passed_headers(reply: &Response) -> HeaderMap {
    end_to_end(reply.headers(), |_| false)
}

/// The headers of a reply whose body is judged.
pub(super) fn judged_headers(reply: &Response) -> HeaderMap {
    end_to_end(reply.headers(), |name| OF_THE_BODY.contains(&name))
}

fn end_to_end(headers: &HeaderMap, is_dropped: impl Fn(&str) -> bool) -> HeaderMap {
    let listed = headers
        .get_all(CONNECTION)
        .iter()
        .flat_map(|value| value.to_str());
    let listed = Vec::from_iter(listed.flat_map(|names| names.split(',')).map(str::trim));
    let crosses = |name: &HeaderName| {
        let name = name.as_str();
        let is_listed = listed.iter().any(|other| other.eq_ignore_ascii_case(name));
        !(is_listed || HOP_BY_HOP.contains(&name) || is_dropped(name))
    };
    let kept = headers.iter().filter(|(name, _)| crosses(name));
    kept.map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
