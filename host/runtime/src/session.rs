//! The one pipeline that every emission goes through, and the ways into it.
//!
//! Numbering, labels, the project root, the verdict on the start-up and retention are decided here
//! and nowhere else, so that a step gets one verdict whichever adapter it comes from.

mod author;
mod caller;
mod draft;
mod fault;
mod handle;
mod history;
mod labels;
mod links;
mod memory;
mod notes;
mod pipeline;
mod project;
mod record;
mod standalone;
mod startup;
mod stream;
mod values;

pub(crate) use self::author::Numbering;
pub use self::caller::{SessionOptionError, User};
pub use self::handle::Session;
pub use self::notes::SessionError;
pub(crate) use self::pipeline::Pipeline;
pub use self::record::RecordSink;
pub use self::standalone::Standalone;
pub use self::stream::{Released, StreamEnd, StreamGate, ToolCallFragment};
