//! The error of a question that ran out of time.

use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[error("nobody answered within {} ms", .0.as_millis())]
pub(super) struct Unanswered(pub Duration);
