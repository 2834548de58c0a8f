//! What the HTTP servers share: listening, limits, metrics and draining.
//!
//! Each server has its own routes, error format and access rule. It builds that rule from
//! [`Token`] and the checks in [`headers`].

mod capacity;
pub mod headers;
pub mod limits;
mod listener;
mod metrics;
mod shutdown;
mod token;

pub use self::capacity::{Capacity, Full, Permit};
pub use self::listener::{ListenAddress, ListenError, Listener};
pub use self::metrics::{Metrics, RefusalCode};
pub use self::shutdown::Shutdown;
pub use self::token::{InvalidToken, Token};
