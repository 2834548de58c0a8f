//! The protocols through which steps reach a Hookcell policy.
//!
//! An adapter translates its protocol to steps, and outcomes back. It never composes verdicts, keeps
//! a session's state, knows a guard by name, or prints. This crate serves the `hookcell` command,
//! and its API may change in any release. To embed Hookcell, use the crate `hookcell`.

pub mod agents;
pub mod cases;
pub mod console;
pub mod gateway;
mod handover;
pub mod history;
pub mod http;
pub mod input;
pub mod json;
mod location;
pub mod mcp;
mod models;
pub mod overview;
pub mod replay;
pub mod rewrite;
pub mod service;
pub mod sse;
pub mod telemetry;
pub mod time;
