//! What hooks and proxies did, read back from the audit log.
//!
//! A line holds no payload. It names the agent's own transcript, from which the step is recovered
//! for as long as that file exists.

mod entry;
mod logs;
mod recent;
mod recovery;

pub use entry::{Entry, LoggedRecord, LoggedVerdict};
pub use logs::{Found, HistoryError, find, is_id, logs_of};
pub use recent::{Incident, Recent, recent};
pub use recovery::{Content, Recovered, recover};
