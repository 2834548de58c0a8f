//! The formats of model APIs. The gateway and `replay` both read them here, so that a call has the
//! same name and arguments in both.

pub mod call;
pub mod chat;
pub mod fields;
pub mod messages;
pub mod reply;
pub mod request;
pub mod responses;
pub mod tools;
