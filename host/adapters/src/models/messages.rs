//! Anthropic Messages.

pub mod blocks;
pub mod request;
