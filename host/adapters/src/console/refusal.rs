//! The API's errors.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use hookcell::QueueError;
use serde_json::{Value, json};

use crate::history::HistoryError;
use crate::http::limits::BodyError;

/// Why a request was not carried out. Its message is for the page to show.
pub struct Refusal {
    status: StatusCode,
    code: &'static str,
    message: String,
    /// An object, whose members are sent beside `error`.
    details: Value,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self {
            status,
            code,
            message: message.to_string(),
            details: json!({}),
        }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message)
    }

    pub fn not_found(message: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
    }

    pub fn with(self, details: Value) -> Self {
        Self { details, ..self }
    }
}

impl From<QueueError> for Refusal {
    fn from(error: QueueError) -> Self {
        match error {
            QueueError::NotWaiting => Self::new(
                StatusCode::CONFLICT,
                "not_waiting",
                "This question is no longer waiting.",
            ),
            QueueError::Unfit(why) => Self::new(
                StatusCode::UNPROCESSABLE_ENTITY,
                "unfit",
                format!("That answer does not fit: {why}."),
            ),
            _ => Self::unavailable(format!("The approvals cannot be reached: {error}")),
        }
    }
}

impl From<HistoryError> for Refusal {
    fn from(error: HistoryError) -> Self {
        let message = format!("No activity can be shown: {error}");
        match error {
            HistoryError::Unreadable(..) => Self::unavailable(message),
            _ => Self::new(StatusCode::CONFLICT, "no_log", message),
        }
    }
}

impl From<BodyError> for Refusal {
    fn from(error: BodyError) -> Self {
        let message = format!("The request was not read: {error}.");
        match error {
            BodyError::TooLarge => Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message),
            BodyError::Incomplete => Self::bad_request(message),
            BodyError::Full(_) => Self::unavailable(message),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(mut self) -> Response {
        self.details["error"] = json!({"code": self.code, "message": self.message});
        let challenge = self.status == StatusCode::UNAUTHORIZED;
        let challenge = challenge.then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(self.details)).into_response()
    }
}
