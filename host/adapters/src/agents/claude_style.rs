//! The format of events, replies and settings that Claude Code defined, and that Codex shares.
//!
//! Where an agent departs from it, that is in the agent's own folder.

pub mod checks;
pub mod document;
pub mod event;
pub mod reply;
pub mod samples;
pub mod settings;
