//! What the HTTP servers share: listening, limits, metrics, draining, and the way upstream.
//!
//! Each server has its own routes, error format and access rule. It builds that rule from
//! [`Token`] and the checks in [`headers`].

pub(crate) mod answer;
mod capacity;
pub mod client;
pub mod encoding;
pub mod headers;
pub mod limits;
mod listener;
mod metrics;
mod served;
mod shutdown;
mod token;

pub use self::capacity::{Capacity, Full, Permit, SharedPermit};
pub use self::listener::{ListenAddress, ListenError, Listener, PeerAddress};
pub use self::metrics::{Metrics, RefusalCode};
pub use self::served::{ServedPolicy, is_ready};
pub use self::shutdown::Shutdown;
pub use self::token::{ClientToken, InvalidToken, Token, TokenNeeded};
