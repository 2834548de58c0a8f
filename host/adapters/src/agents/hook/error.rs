//! Why an event got no verdict.

use std::io;
use std::time::Duration;

use hookcell::{BoxError, LoadError};

use crate::agents::payload::EventError;

#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error(transparent)]
    Event(#[from] EventError),
    #[error(transparent)]
    Config(BoxError),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "the state store did not take the note that stops the turn, \
         so the stop holds only if the store keeps failing: {0}"
    )]
    NoteNotStored(BoxError),
    #[error("it cannot tell whether each tool's output was cleared for the model: {0}")]
    NoteNotRead(BoxError),
    #[error("it took longer than {} ms", .0.as_millis())]
    Deadline(Duration),
    /// A panic's own message could quote the payload.
    #[error("it panicked")]
    Panic,
}
