//! Requests to the remote server, signed with the proxy's own credential.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, USER_AGENT, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use reqwest::{Client, Response, Url};

use crate::http::client::{cause, client};
use crate::input::BYTE_ORDER_MARK;
use crate::mcp::credential::{Credential, CredentialError};
use crate::mcp::error::Error;
use crate::mcp::message::{Body, INTERNAL_ERROR, Line, Message};
use crate::sse::{self, Frame};

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";

/// A server that speaks Streamable HTTP.
#[derive(Clone)]
pub struct Remote {
    /// Its MCP endpoint.
    pub url: Url,
    /// How the proxy signs in. It is sent to that URL alone.
    pub credential: Arc<dyn Credential>,
}

/// Why the server gave no answer that can be passed on. The text never holds the URL, which may
/// hold a key, or anything that the server wrote.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    #[error("cannot sign in to the server: {0}")]
    NoCredential(CredentialError),
    #[error(
        "the server refused the proxy with {0}: check the credential that the proxy was given, since a client's own is never passed on"
    )]
    Refused(StatusCode),
    #[error(
        "the server answered {0}, and redirects are not followed: give --url its final address, which may differ by only a slash at the end"
    )]
    Redirected(StatusCode),
    #[error("the server answered {0}")]
    Status(StatusCode),
    #[error("a message from the server is longer than --max-message-mb allows")]
    TooLong,
    #[error("the server's reply broke off")]
    BrokenOff,
    #[error("the server's reply held no readable answer")]
    NoAnswer,
}

impl Failure {
    pub fn to_body(&self) -> Body {
        Body::error(INTERNAL_ERROR, &self.to_string())
    }
}

/// The error for a request whose POST failed with this `body`. It holds the server's own words, so
/// either the body or the error must be judged.
pub fn error_for(status: StatusCode, body: Vec<u8>) -> Body {
    /// A longer page is left out whole, since a cut could hide a secret from the guards.
    const MAX_QUOTED: usize = 2048;
    let failure = Failure::Status(status);
    let error = match String::from_utf8_lossy(body.trim_ascii()) {
        page if page.is_empty() || page.len() > MAX_QUOTED => failure.to_body(),
        page => Body::error(INTERNAL_ERROR, &format!("{failure}: {page}")),
    };
    match Line::parse(body) {
        // A server that refuses a request unread does not know its id.
        Line::One(Message::Response(_, message) | Message::ErrorWithoutId(message)) => {
            (message.get("error")).map_or(error, |own| Body::Error(own.to_owned()))
        }
        _ => error,
    }
}

pub struct Upstream {
    client: Client,
    remote: Remote,
    /// The longest message.
    pub max_bytes: usize,
}

impl Upstream {
    pub fn new(remote: &Remote, max_bytes: usize) -> Result<Self, Error> {
        let client = client(&remote.url);
        Ok(Self {
            client: client.map_err(|error| Error::Client(error.into()))?,
            remote: remote.clone(),
            max_bytes,
        })
    }

    /// Only a POST has a `body`. A challenge to sign in and a redirect are failures, since a client
    /// that got either would go to the server by itself.
    pub async fn send(
        &self,
        method: Method,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<Response, Failure> {
        let credential = &self.remote.credential;
        let mut may_renew = true;
        loop {
            let signature = credential.headers().await.map_err(Failure::NoCredential)?;
            let request = self.client.request(method.clone(), self.remote.url.clone());
            let mut request = request
                .headers(default_headers(&method))
                .headers(headers.clone())
                .headers(signature.clone());
            if method == Method::POST {
                request = request.body(body.clone());
            }
            let response = request.send().await;
            let response = response.map_err(|error| Failure::Unreachable(cause(error)))?;
            let status = response.status();
            if status.is_redirection() {
                return Err(Failure::Redirected(status));
            }
            if ![StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) {
                return Ok(response);
            }
            let challenge = response.headers().get(WWW_AUTHENTICATE);
            let challenge = challenge.and_then(|value| value.to_str().ok());
            let is_renewed = std::mem::take(&mut may_renew)
                && (credential.renew(&signature, status, challenge).await)
                    .map_err(Failure::NoCredential)?;
            if !is_renewed {
                return Err(Failure::Refused(status));
            }
        }
    }

    /// A whole body, less any byte order mark.
    pub async fn read(&self, mut response: Response) -> Result<Vec<u8>, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|_| Failure::BrokenOff)? {
            if body.len() + chunk.len() > self.max_bytes {
                return Err(Failure::TooLong);
            }
            body.extend_from_slice(&chunk);
        }
        if body.starts_with(BYTE_ORDER_MARK) {
            body.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(body)
    }

    pub fn frames(&self, response: Response) -> Frames {
        let reader = sse::Reader::new(self.max_bytes);
        Frames { response, reader }
    }
}

fn default_headers(method: &Method) -> HeaderMap {
    // Firewalls refuse a request that names no client.
    let agent = concat!("hookcell/", env!("CARGO_PKG_VERSION"));
    let mut headers = vec![(ACCEPT_ENCODING, "identity"), (USER_AGENT, agent)];
    if method == Method::GET {
        headers.push((ACCEPT, EVENT_STREAM));
    } else {
        headers.push((ACCEPT, "application/json, text/event-stream"));
    }
    if method == Method::POST {
        headers.push((CONTENT_TYPE, JSON));
    }
    let headers = headers.into_iter();
    HeaderMap::from_iter(headers.map(|(name, value)| (name, HeaderValue::from_static(value))))
}

pub fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    let media = kind.and_then(|kind| kind.to_str().ok()?.split(';').next());
    response.status().is_success()
        && media.is_some_and(|media| media.trim().eq_ignore_ascii_case(EVENT_STREAM))
}

/// A reply that is an event stream. Dropping it hangs up.
pub struct Frames {
    response: Response,
    reader: sse::Reader,
}

impl Frames {
    /// `None` at the end of the stream.
    pub async fn next(&mut self) -> Result<Option<Frame>, Failure> {
        loop {
            match self.reader.next_frame() {
                Ok(Some(frame)) => return Ok(Some(frame)),
                Ok(None) => {}
                Err(sse::Error::TooLarge(_)) => return Err(Failure::TooLong),
                Err(sse::Error::NotUtf8) => return Err(Failure::NoAnswer),
            }
            match self.response.chunk().await {
                Ok(Some(chunk)) => self.reader.push(&chunk),
                Ok(None) => return Ok(None),
                Err(_) => return Err(Failure::BrokenOff),
            }
        }
    }
}
