//! The files in which coding agents keep their sessions: an entry on each line, which together
//! make a conversation. It holds what the agent's hooks would have been sent.
//!
//! Each agent's reader is in its folder under `agents`.

mod assembler;
pub mod entry;
mod registry;

pub use assembler::Assembler;
pub use registry::format_of;
