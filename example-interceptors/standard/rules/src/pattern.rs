//! The patterns of `matches()`, in RE2's syntax.
//!
//! Rust's own syntax gives some of the same text another meaning: `[a&&b]`, `\d`, `\<`. So a pattern
//! is parsed here, and only the matching is left to `regex-automata`.

mod class;
mod compiled;
mod input;
mod needs;
mod parse;

pub use compiled::{Pattern, PatternCache};
