//! Reads what the host says of a tool call, in `extensions.hookcell`: its commands, its files and
//! its directories. The host's catalogue knows the tools, so no guard knows one by name.

mod annotation;
mod call;
mod directories;

pub use annotation::{File, FileAccess, Glob};
pub use call::ToolCall;
pub use directories::agent_place;
