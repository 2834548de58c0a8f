//! The answers to requests that are not carried out. None quotes the request.

use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use hookcell::{QueueError, printable};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, Type};

use crate::http::RefusalCode;
use crate::http::limits::BodyError;

#[derive(Clone, Copy)]
pub enum Refusal {
    Browser,
    NoToken,
    OtherToken,
    NoApprover,
    NotJson,
    NoRoute,
    WrongMethod,
    TooLarge,
    BrokenBody,
    BadAnswer(&'static str),
    NotWaiting,
    Overloaded,
    ShuttingDown,
    StoreDown,
    Unwritable,
}

/// Why a request was not carried out.
#[derive(Serialize, ToSchema)]
#[schema(as = Refusal)]
pub struct RefusalBody {
    /// A client that reads nothing else still fails closed.
    #[schema(schema_with = always_false)]
    proceed: bool,
    #[schema(inline)]
    error: Cause,
}

#[derive(Serialize, ToSchema)]
struct Cause {
    /// For programs.
    code: &'static str,
    /// For people.
    message: &'static str,
}

fn always_false() -> ObjectBuilder {
    ObjectBuilder::new()
        .schema_type(Type::Boolean)
        .enum_values(Some([false]))
}

impl Refusal {
    #[rustfmt::skip]
    fn parts(self) -> (u16, &'static str, &'static str) {
        match self {
            Self::Browser => (403, "browser", "web pages may not call this service, and without a token it answers only to a loopback name"),
            Self::NoToken => (401, "unauthorized", "send a valid token, as `Authorization: Bearer <token>`"),
            Self::OtherToken => (403, "wrong_token", "emitting and approving take different tokens"),
            Self::NoApprover => (403, "no_approver", "the service was started without an approver's token"),
            Self::NotJson => (415, "not_json", "send `Content-Type: application/json`"),
            Self::NoRoute => (404, "no_route", "/openapi.json lists the routes"),
            Self::WrongMethod => (405, "wrong_method", "/openapi.json lists the routes"),
            Self::TooLarge => (413, "too_large", "the body is larger than max_context_mb"),
            Self::BrokenBody => (408, "broken_body", "the body broke off, or took too long to arrive"),
            Self::BadAnswer(why) => (422, "bad_answer", why),
            Self::NotWaiting => (404, "not_waiting", "no such approval is waiting: it was answered, it expired, or the id is wrong"),
            Self::Overloaded => (503, "overloaded", "too many emissions, or too many bytes of them, are under way: nothing was judged, so try again"),
            Self::ShuttingDown => (503, "shutting_down", "the service stopped before it had a verdict: try another replica"),
            Self::StoreDown => (503, "store_unavailable", "the state store cannot be used"),
            Self::Unwritable => (503, "store_unavailable", "the state store or the audit log cannot be written: the service's own log says which"),
        }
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

impl From<QueueError> for Refusal {
    fn from(error: QueueError) -> Self {
        match error {
            QueueError::NotWaiting => Self::NotWaiting,
            QueueError::Unfit(why) => Self::BadAnswer(why),
            other => {
                tracing::warn!("{}", printable(&other.to_string()));
                Self::StoreDown
            }
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, code, message) = self.parts();
        let status = StatusCode::from_u16(status).expect("a fixed status");
        let body = RefusalBody {
            proceed: false,
            error: Cause { code, message },
        };
        let mut response = (status, Extension(RefusalCode(code)), Json(body)).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
        response
    }
}
