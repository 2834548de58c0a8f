//! The proxy as a Streamable HTTP server, for any number of clients of one remote server.
//!
//! Each HTTP request is an `exchange`, and goes to the server as one request. `reply` brings back what
//! the server says. Both put every message to the same `Judge` as the stdio relay does. `callers`
//! picks the session for that, and `ledger` pairs responses with the requests of other exchanges.

mod access;
mod callers;
mod endpoint;
mod exchange;
mod ledger;
mod outlet;
mod refusal;
mod reply;
mod server;
mod state;

pub use self::access::Access;
pub use self::callers::SessionPer;
pub use self::server::{ENDPOINT, HttpProxy};
