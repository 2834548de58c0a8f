//! The answers to HTTP requests that are not carried out: a status, and a JSON-RPC error.

use axum::Extension;
use axum::http::header::{ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use hookcell::Blocked;

use crate::http::RefusalCode;
use crate::http::limits::BodyError;
use crate::mcp::message::{
    BLOCKED, Body, Defect, INTERNAL_ERROR, INVALID_REQUEST, Id, PARSE_ERROR,
};
use crate::mcp::remote::{Failure, JSON};

const HEADER_MISMATCH: i32 = -32020;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "web pages may not call this proxy, and without a token it answers only to a loopback name"
    )]
    Browser,
    #[error("send the proxy's token, as `Authorization: Bearer <token>`")]
    NoToken,
    #[error("send `Content-Type: application/json`")]
    NotJson,
    #[error("the MCP endpoint is /mcp")]
    NoRoute,
    #[error("this route does not take that method")]
    WrongMethod,
    #[error("X-Hookcell-Session must be 1 to 1,024 bytes of UTF-8")]
    BadSession,
    #[error("the body is longer than --max-message-mb allows")]
    TooLarge,
    #[error("the body broke off, or took too long to arrive")]
    BrokenBody,
    #[error("this message {0}")]
    Unparsed(Defect),
    #[error("this message {0}")]
    Invalid(Defect),
    #[error("this call has no id")]
    CallWithoutId,
    #[error("this response answers no request that the proxy knows of")]
    NoSuchRequest,
    #[error("the header {0} does not match the body")]
    HeaderMismatch(HeaderName),
    #[error("the server may not be used, since agent_startup was {0}")]
    StartupBlocked(Box<Blocked>),
    #[error(
        "too many requests, or too many bytes of them, are under way: nothing was sent, so try again"
    )]
    Overloaded,
    #[error("the proxy stopped before it had an answer")]
    ShuttingDown,
    #[error("the state store or the audit log cannot be written: the proxy's own log says which")]
    Unwritable,
    #[error(transparent)]
    Upstream(#[from] Failure),
}

impl Refusal {
    /// The HTTP status, the name in the metrics, and the JSON-RPC code.
    fn codes(&self) -> (u16, &'static str, i32) {
        match self {
            Self::Browser => (403, "browser", INVALID_REQUEST),
            Self::NoToken => (401, "unauthorized", INVALID_REQUEST),
            Self::NotJson => (415, "not_json", INVALID_REQUEST),
            Self::NoRoute => (404, "no_route", INVALID_REQUEST),
            Self::WrongMethod => (405, "wrong_method", INVALID_REQUEST),
            Self::TooLarge => (413, "too_large", INVALID_REQUEST),
            Self::BrokenBody => (408, "broken_body", INVALID_REQUEST),
            Self::Unparsed(_) => (400, "invalid_request", PARSE_ERROR),
            Self::BadSession | Self::Invalid(_) | Self::CallWithoutId | Self::NoSuchRequest => {
                (400, "invalid_request", INVALID_REQUEST)
            }
            Self::HeaderMismatch(_) => (400, "header_mismatch", HEADER_MISMATCH),
            Self::StartupBlocked(_) => (403, "startup_denied", BLOCKED),
            Self::Overloaded => (503, "overloaded", INTERNAL_ERROR),
            Self::ShuttingDown => (503, "shutting_down", INTERNAL_ERROR),
            Self::Unwritable => (503, "store_unavailable", INTERNAL_ERROR),
            Self::Upstream(_) => (502, "upstream_failed", INTERNAL_ERROR),
        }
    }

    /// Its name in the metrics.
    pub fn name(&self) -> &'static str {
        self.codes().1
    }

    pub fn to_body(&self) -> Body {
        Body::error(self.codes().2, &self.to_string())
    }

    /// The response to a POST that holds the request with this id.
    pub fn to(&self, id: Option<&Id>) -> Response {
        let (status, code, _) = self.codes();
        let status = StatusCode::from_u16(status).expect("a fixed status");
        let (counted, format) = (Extension(RefusalCode(code)), [(CONTENT_TYPE, JSON)]);
        let mut response = (status, counted, format, self.to_body().to(id)).into_response();
        let (name, value) = match self {
            Self::NoToken => (WWW_AUTHENTICATE, "Bearer"),
            Self::WrongMethod => (ALLOW, "GET, POST, DELETE"),
            Self::Overloaded | Self::ShuttingDown => (RETRY_AFTER, "1"),
            _ => return response,
        };
        let value = HeaderValue::from_static(value);
        response.headers_mut().insert(name, value);
        response
    }
}

impl From<BodyError> for Refusal {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge => Self::TooLarge,
            BodyError::Incomplete => Self::BrokenBody,
            BodyError::Full(_) => Self::Overloaded,
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.to(None)
    }
}
