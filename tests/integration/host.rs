//! The `hookcell` crate, as an embedder and an operator meet it.

mod cache;
mod config;
mod embedding;
mod escapes;
mod fixtures;
mod grants;
mod host_work;
mod isolation;
mod limits;
mod loading;
