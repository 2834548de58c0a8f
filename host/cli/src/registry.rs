//! `hookcell push`, `pull` and `add`: the only commands that talk to a registry.

pub mod add;
pub mod pull;
pub mod push;

mod client;
mod component;
mod fetch;
mod login;
mod network;
mod report;
