//! What outlasts a store: interceptors' values, and the host's own.

mod backend;
mod error;
mod lease;
mod memory;
mod redis;
mod space;
mod sqlite;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use self::error::StateError;
pub(crate) use self::space::{MAX_KEY, MAX_VALUE, Owner, Space, Value};
pub(crate) use self::store::State;
