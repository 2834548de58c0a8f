//! Turns an expression's text into an [`Expr`](crate::expr::Expr), and refuses what could never be
//! evaluated: an unknown name, or a literal that is no pattern, time or time zone.

mod build;
mod macros;
mod tree;

pub use build::invalid_literal;
pub use tree::compile;
