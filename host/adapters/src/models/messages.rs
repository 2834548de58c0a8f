//! Anthropic Messages.

pub mod blocks;
