//! The gateway's own errors, in the form that each API's official SDK raises.

use std::borrow::Cow;
use std::fmt::Display;

use axum::Extension;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Api;
use crate::http::RefusalCode;
use crate::http::limits::BodyError;

/// Why a request or its reply goes no further.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The HTTP status, if the reply has not begun.
    pub status: u16,
    /// For programs and metrics.
    pub code: &'static str,
    /// For the client alone. It is never logged.
    pub message: Cow<'static, str>,
}

impl Refusal {
    pub(super) fn new(status: u16, code: &'static str, why: impl Display) -> Self {
        Self {
            status,
            code,
            message: format!("Hookcell: {why}").into(),
        }
    }

    /// The policy denied a step. The status is 400, since agents take 403 for a login that has expired.
    pub fn denied(why: impl Display) -> Self {
        Self::new(400, "hookcell_denied", why)
    }

    /// The request is not one of its API.
    pub fn invalid(why: impl Display) -> Self {
        Self::new(400, "invalid_request", why)
    }

    /// The request has a route or an item that cannot be judged.
    pub fn unsupported(why: impl Display) -> Self {
        Self::new(400, "unsupported", why)
    }

    /// The upstream's reply cannot be judged.
    pub fn bad_reply(why: impl Display) -> Self {
        Self::new(502, "bad_reply", why)
    }

    /// The gateway itself failed.
    pub fn failed(why: impl Display) -> Self {
        Self::new(500, "hookcell_failed", why)
    }

    pub(super) fn shutting_down() -> Self {
        let why = "the gateway stopped before the call was over: try again";
        Self::new(503, "shutting_down", why)
    }

    /// The event that ends a stream which has begun.
    pub fn to_event(&self, api: Api) -> String {
        let mut body = self.to_json(api);
        match api {
            Api::Chat => format!("data: {body}\n\n"),
            Api::Messages => format!("event: error\ndata: {body}\n\n"),
            Api::Responses => {
                // The SDK raises for the member `error`. Codex reads only `response.failed`, and
                // tries again unless its code is one that it knows to be final. A stream
                // that the upstream cut short (502) is worth another try, as it is with no gateway.
                let code = match self.may_retry() || self.status == 502 {
                    true => "server_error",
                    false => "invalid_prompt",
                };
                let error = json!({"code": code, "message": self.message});
                body["type"] = "response.failed".into();
                body["response"] =
                    json!({"object": "response", "status": "failed", "output": [], "error": error});
                format!("event: response.failed\ndata: {body}\n\n")
            }
        }
    }

    /// The whole response, for a reply that has not begun.
    pub fn to_response(&self, api: Api) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_GATEWAY);
        let retry = match self.may_retry() {
            true => ("retry-after", "1"),
            false => ("x-should-retry", "false"),
        };
        let format = [(CONTENT_TYPE, "application/json")];
        let body = self.to_json(api).to_string();
        (
            status,
            Extension(RefusalCode(self.code)),
            format,
            [retry],
            body,
        )
            .into_response()
    }

    /// Status 503 is for what has no verdict and may soon pass, such as a full gateway.
    fn may_retry(&self) -> bool {
        self.status == 503
    }

    fn to_json(&self, api: Api) -> Value {
        let kind = match (self.status, api) {
            (401, _) => "authentication_error",
            (403, _) => "permission_error",
            (404, Api::Messages) => "not_found_error",
            (413, Api::Messages) => "request_too_large",
            (500.., Api::Messages) => "api_error",
            (500.., _) => "server_error",
            _ => "invalid_request_error",
        };
        let (code, message) = (self.code, &self.message);
        match api {
            Api::Messages => {
                json!({"type": "error", "error": {"type": kind, "message": message, "code": code}})
            }
            Api::Chat | Api::Responses => {
                json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
            }
        }
    }
}

impl From<BodyError> for Refusal {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge => {
                Self::new(413, "too_large", "the body is larger than max_context_mb")
            }
            BodyError::Incomplete => Self::new(408, "broken_body", error),
            BodyError::Full(_) => Self::new(503, "overloaded", error),
        }
    }
}
