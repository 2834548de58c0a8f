//! A proxy between an MCP client and a server, over stdio or Streamable HTTP.
//!
//! `wire` and `message` read each side, `routing` and `relay` pair responses with requests, `judge`
//! turns both into steps, and `proxy` starts and ends the server. `remote` is the client of a server
//! that has a URL, and `listen` takes the relay's place for clients that come over HTTP. Warnings go to `tracing`.

mod call;
mod credential;
mod error;
mod jobs;
mod judge;
mod listen;
mod message;
pub mod oauth;
mod object;
mod outline;
mod proxy;
mod relay;
mod remote;
mod requests;
mod routing;
mod server;
mod session;
mod session_id;
mod side;
mod stderr;
mod wire;

pub use self::credential::{Credential, CredentialError};
pub use self::error::Error;
pub use self::listen::{Access, ENDPOINT, HttpProxy, SessionPer};
pub use self::proxy::{Exit, Proxy, Target};
pub use self::remote::Remote;
pub use self::session_id::{InvalidSessionId, SessionId};
