//! The cases of a `cases.toml`.

pub mod file;
