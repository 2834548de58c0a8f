//! The files in which coding agents keep their sessions: an entry on each line, which together
//! make a conversation. It holds what the agent's hooks would have been sent.

mod assembler;
mod claude_code;
mod code_mode;
mod codex;
mod entry;
mod js_literal;
mod registry;

pub use assembler::Assembler;
pub use registry::format_of;
