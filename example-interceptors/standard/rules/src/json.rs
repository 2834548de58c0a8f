//! JSON that is read in place, so that a value takes little more memory than its text.
//!
//! The host has checked the text: it is well formed, and no object repeats a key.

mod index;
mod node;
mod scan;

pub use node::Node;
