//! Calls a service from `intercept`. The operator must list its origin in `grant.http`.
//!
//! ```no_run
//! # fn main() -> Result<(), hookcell_http::Error> {
//! let question = serde_json::json!({"input": "some text"});
//! let answer: serde_json::Value = hookcell_http::post_json("https://example.com/check", &question)?;
//! # Ok(()) }
//! ```

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use bindings::wasi::http::outgoing_handler;
use bindings::wasi::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
};
use bindings::wasi::io::streams::StreamError;

mod bindings {
    wit_bindgen::generate!({ path: "http.wit", world: "client", generate_all });
}

/// The most that WASI takes in one blocking write.
const MAX_WRITE: usize = 4096;

/// Why there is no answer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The method, the URL or a header is not valid.
    Invalid(&'static str),
    /// The host refused the request, or the service did not reply.
    NoReply(String),
    /// The reply's status is not 2xx.
    Status(Response),
    /// The request or the reply is not the JSON that it should be.
    Json(serde_json::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(part) => write!(f, "the request's {part} is not valid"),
            Self::NoReply(cause) => write!(f, "the request got no reply: {cause}"),
            Self::Status(response) => write!(f, "the service answered {}", response.status),
            Self::Json(error) => write!(f, "unexpected JSON: {error}"),
        }
    }
}

impl std::error::Error for Error {}

fn no_reply(code: ErrorCode) -> Error {
    Error::NoReply(format!("{code:?}"))
}

/// A whole reply.
#[derive(Debug)]
#[non_exhaustive]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// With names in lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    /// As it was sent.
    pub body: Vec<u8>,
}

/// Posts `body` as JSON, and decodes the reply.
///
/// # Errors
/// If there is no reply, or its status is not 2xx, or it is no `T`.
pub fn post_json<T: DeserializeOwned>(url: &str, body: &impl Serialize) -> Result<T, Error> {
    let body = serde_json::to_vec(body).map_err(Error::Json)?;
    let headers = ["content-type", "accept"].map(|name| (name, "application/json"));
    let response = send("POST", url, &headers, &body)?;
    if !(200..300).contains(&response.status) {
        return Err(Error::Status(response));
    }
    serde_json::from_slice(&response.body).map_err(Error::Json)
}

/// Sends any request, and returns its reply whatever the status. It follows no redirect.
///
/// # Errors
/// If the request is not valid, or there is no reply.
pub fn send(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Result<Response, Error> {
    if cfg!(not(target_family = "wasm")) {
        let cause = "there is no host outside Wasm: script replies for `hookcell test`";
        return Err(Error::NoReply(cause.to_owned()));
    }
    let request = new_request(method, url, headers)?;
    let outgoing = request.body().expect("taken once");
    let pending = outgoing_handler::handle(request, None).map_err(no_reply)?;
    let stream = outgoing.write().expect("taken once");
    // A write fails once the host has refused the request, and `pending` then has the cause.
    let written =
        (body.chunks(MAX_WRITE)).all(|part| stream.blocking_write_and_flush(part).is_ok());
    drop(stream);
    match written {
        true => OutgoingBody::finish(outgoing, None).map_err(no_reply)?,
        false => drop(outgoing),
    }
    pending.subscribe().block();
    let response = pending.get().expect("it is ready").expect("taken once");
    read(&response.map_err(no_reply)?)
}

fn new_request(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
) -> Result<OutgoingRequest, Error> {
    let url = url.split_once('#').map_or(url, |(before, _)| before);
    let (scheme, rest) = url.split_once("://").ok_or(Error::Invalid("URL"))?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let fields = Fields::new();
    for (name, value) in headers {
        let added = fields.append(name, value.as_bytes());
        added.map_err(|_| Error::Invalid("header"))?;
    }
    let request = OutgoingRequest::new(fields);
    (request.set_method(&Method::Other(method.to_owned())))
        .map_err(|()| Error::Invalid("method"))?;
    let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
    (request.set_scheme(Some(&Scheme::Other(scheme.to_ascii_lowercase()))))
        .and(request.set_authority(Some(authority)))
        .and(request.set_path_with_query(Some(&path)))
        .map_err(|()| Error::Invalid("URL"))?;
    Ok(request)
}

fn read(response: &IncomingResponse) -> Result<Response, Error> {
    let incoming = response.consume().expect("taken once");
    let stream = incoming.stream().expect("taken once");
    let mut body = Vec::new();
    loop {
        match stream.blocking_read(1 << 20) {
            Ok(part) => body.extend(part),
            Err(StreamError::Closed) => break,
            Err(_) => return Err(Error::NoReply("its body broke off".to_owned())),
        }
    }
    Ok(Response {
        status: response.status(),
        headers: response.headers().entries(),
        body,
    })
}
