//! Why the state store refused.

use std::fmt;

#[derive(Debug, thiserror::Error)]
pub(crate) enum StateError {
    #[error("the state quota is used up")]
    Full,
    #[error("the value is no counter, or the sum overflows")]
    NotACounter,
    #[error("the state store cannot be used: {0}")]
    Unavailable(String),
}

impl StateError {
    pub fn unavailable(cause: impl fmt::Display) -> Self {
        Self::Unavailable(cause.to_string())
    }
}
