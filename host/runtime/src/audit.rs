//! The audit log: JSON Lines, each line chained to the one before by a hash.

mod destination;
mod file;
mod handle;
mod head;
mod line;
mod reader;
mod rotation;
mod stream;
mod tail;
mod verify;
mod writer;

pub(crate) use destination::Destination;
pub(crate) use head::head_path;
pub(crate) use line::PolicySummary;
pub use reader::{Line, Reader};
pub use verify::{Damage, Report, verify};
pub(crate) use writer::Writer;
