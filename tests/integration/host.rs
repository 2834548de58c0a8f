//! The `hookcell` crate, as an embedder and an operator meet it.

mod address_space;
pub mod approvals;
mod audit;
mod cache;
mod callers;
mod compiling;
mod config;
mod deadlines;
mod declarations;
mod embedding;
mod escapes;
pub mod fixtures;
mod grants;
mod host_work;
mod housekeeping;
mod isolation;
mod limits;
mod loading;
mod one_step;
mod policy;
mod readiness;
mod reload;
mod sessions;
mod standalone;
mod stream_parts;
mod streams;
mod traps;
