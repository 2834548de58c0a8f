//! The audit log: JSON Lines, each line chained to the one before by a hash.

mod line;
mod reader;
mod rotation;
mod tail;
mod verify;
mod writer;

pub(crate) use line::PolicySummary;
pub use reader::{Line, Reader};
pub use verify::{Damage, Report, verify};
pub(crate) use writer::Writer;
