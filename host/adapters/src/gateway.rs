//! A guard in front of model APIs: it judges each request, sends it upstream, and judges the reply.

mod access;
mod api;
mod bodies;
mod call;
mod conversation;
mod exchange;
mod history;
mod hosted;
mod links;
mod outlet;
mod refusal;
pub mod reply;
pub mod request;
mod routes;
mod server;
mod sessions;
mod upstream;

pub use self::access::Access;
pub use self::api::{Api, Purpose};
pub use self::call::Call;
pub use self::refusal::Refusal;
pub use self::server::Gateway;
pub use self::upstream::{BaseUrl, Upstreams};

/// The `agent.id` and `agent.framework` of the gateway's steps, and how its sessions' ids start.
pub const AGENT: &str = "gateway";
