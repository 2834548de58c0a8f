//! What a policy would have done to recorded conversations.

pub mod conversation;
pub mod driver;
mod formats;
pub mod recording;
mod transcript;
