//! The host as an HTTP service: contexts in, outcomes out. Its log goes to `tracing`.

mod access;
mod approvals;
mod emit;
mod monitoring;
mod openapi;
mod refusal;
mod routes;
mod schemas;
mod server;
mod state;

pub use self::access::{Access, SameTokens};
pub use self::server::Service;
