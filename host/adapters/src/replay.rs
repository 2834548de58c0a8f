//! What a policy would have done to recorded conversations.
//!
//! A file is cut into JSON values (`recording`). Each is read as a conversation (`formats`) or as one
//! entry of a coding agent's transcript (`transcript`), and what no reader took is searched for calls
//! (`coverage`). Each conversation is then played through a session (`player`), and counted (`report`).

mod changes;
pub(crate) mod conversation;
pub(crate) mod coverage;
mod emission;
pub(crate) mod error;
pub(crate) mod formats;
mod history;
mod json_report;
mod layout;
pub(crate) mod masks;
mod placeholders;
mod player;
mod profiles;
mod reasons;
mod recording;
mod report;
mod run;
mod spool;
mod tally;
pub(crate) mod transcript;
mod unread;
mod verdict_class;

pub use changes::{Change, ChangeKind, Changes, ComparedVerdict};
pub use emission::Place;
pub use error::ReplayError;
pub use masks::RecordedMasks;
pub use profiles::with_profile;
pub use reasons::{Reason, ReasonKey};
pub use report::{InterceptorTally, Report};
pub use run::{Progress, Replay};
pub use spool::Spool;
pub use tally::{Counts, Denies, Latency, PointTallies, Tally};
pub use unread::{Unread, UnreadKind};
pub use verdict_class::VerdictClass;
