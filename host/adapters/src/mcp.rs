//! A proxy between an MCP client and a server that speaks over stdio.
//!
//! `wire` and `message` read each side, `routing` and `relay` pair responses with requests, `judge`
//! turns both into steps, and `proxy` starts and ends the server. Warnings go to `tracing`.

mod call;
mod error;
mod jobs;
mod judge;
mod message;
mod object;
mod outline;
mod proxy;
mod relay;
mod requests;
mod routing;
mod server;
mod session;
mod session_id;
mod side;
mod stderr;
mod wire;

pub use self::error::Error;
pub use self::proxy::{Exit, Proxy};
pub use self::session_id::{InvalidSessionId, SessionId};
