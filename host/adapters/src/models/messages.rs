//! Anthropic Messages.

pub mod blocks;
pub mod reply;
pub mod request;
