//! The audit log: JSON Lines, each line chained to the one before by a hash.

mod destination;
mod file;
mod handle;
mod head;
mod line;
mod pruning;
mod reader;
mod rotation;
mod stream;
mod subject;
mod tail;
mod verify;
mod writer;

pub(crate) use destination::Destination;
pub(crate) use head::head_path;
pub(crate) use line::{PolicySummary, body};
pub use reader::{Line, Reader};
pub(crate) use subject::Subject;
pub use subject::{Action, Handling};
pub use verify::{Damage, Report, verify};
pub(crate) use writer::Writer;
