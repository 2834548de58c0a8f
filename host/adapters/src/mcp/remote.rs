//! The proxy as the client of a server that speaks Streamable HTTP.
//!
//! `upstream` sends requests and reads replies, `mirror` builds the headers that repeat a body, and
//! `bridge` makes such a server look like a process with two pipes. None of them judges anything.

mod bridge;
mod conversation;
pub mod mirror;
mod upstream;

pub use self::bridge::Bridge;
pub use self::upstream::{
    EVENT_STREAM, Failure, Frames, JSON, LAST_EVENT_ID, Remote, SESSION_ID, Upstream, VERSION,
    error_for, is_event_stream,
};
