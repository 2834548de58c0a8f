//! The console: a web page and its JSON API, to answer approvals and to see what a policy does.

mod access;
mod activity;
mod approvals;
mod chain;
mod emission;
mod page;
mod policy;
mod refusal;
mod routes;
mod server;
mod tokens;
mod trial;

pub use self::access::Access;
pub use self::server::Console;
pub use self::tokens::{Approver, TokenError, Tokens};
pub use self::trial::{Explain, Trial, TrialKind};
