//! The model APIs that the gateway speaks.

/// A protocol for calling a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// OpenAI Chat Completions.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
}

/// Why a client sends a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// For the model's reply.
    Generate,
    /// To learn its size. The reply holds only numbers.
    CountTokens,
    /// For a shorter history, which comes back as a list of items.
    Compact,
}
