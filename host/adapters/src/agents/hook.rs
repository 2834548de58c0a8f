//! Answers one event of a coding agent, in a process that ends afterwards.
//!
//! Agents run the tool when a hook crashes, times out or prints something unexpected. So every path
//! through here, our own failures included, ends in a reply that the agent obeys.

mod call_id;
mod error;
mod exchange;
mod judge;
mod notice;
mod overlap;
mod precheck;
mod rehearsal;
mod repeat;
mod session_files;
mod uncleared;
mod unjudged;

pub use exchange::{Response, answer};
pub use judge::{FoundPolicy, PolicySource};
pub use notice::Notice;
pub use precheck::precheck;
pub use rehearsal::{Workplace, rehearse};
