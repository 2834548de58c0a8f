//! What hooks and proxies did, read back from the audit log.
//!
//! A line holds no payload. It names the agent's own transcript, from which the step is recovered
//! for as long as that file exists.

mod block;
mod entry;
mod index;
mod logs;
mod query;
mod recent;
mod recovery;
mod timeline;

pub use block::{Key, Objection};
pub use entry::{Class, Entry, LoggedRecord, LoggedVerdict};
pub use index::Index;
pub use logs::{Found, HistoryError, find, is_id, logs_of, readable_logs};
pub use query::{Filter, Page, Summary};
pub use recent::{Incident, Recent, recent};
pub use recovery::{Content, Recovered, recover};
