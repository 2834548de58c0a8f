//! The error of a guest that broke a rule of the sandbox.

/// A guest broke a rule. The text follows its name in the deny's message.
#[derive(Debug, thiserror::Error)]
#[error("it {0}")]
pub(super) struct Violation(pub &'static str);
