//! Runs components, each call in a store that no other interceptor or session has touched.

mod bindings;
mod cache;
mod cache_file;
mod compiler;
mod compiler_process;
mod debug_log;
mod engine;
mod fork;
mod grants;
mod guest;
mod http;
mod imports;
mod instance;
mod interruptible;
mod limiter;
mod notes;
mod overrun;
mod plugin;
mod sandboxed;
mod stores;
mod ticker;
mod verdict;
mod violation;
mod wasi;

pub(crate) use self::compiler::{Compiled, Compiler};
pub(crate) use self::engine::Traps;
pub(crate) use self::http::{DnsResolver, Responder, Services, Transport, post_json};
pub use self::imports::imports_http;
pub(crate) use self::notes::Notes;
pub(crate) use self::plugin::{Code, Plugin};
pub(crate) use self::sandboxed::{Sandbox, Sandboxed};
