//! Reads conversations in the formats of model APIs and agent frameworks.
//!
//! Real recordings mix them: a LangChain message may hold Anthropic's blocks or OpenAI's items. So
//! no format is chosen for a file. Each message and each part is recognised by its own shape.
//!
//! What the gateway reads too is read by [`crate::models`]: roles, texts, calls, results, declared
//! tools and finish reasons. Here are the other formats, and the cutting of messages into turns.

mod envelope;
mod langchain;
mod message;
mod parts;
#[cfg(test)]
mod tests;

pub use envelope::{is_conversation, read_conversation};
pub use message::{is_message, read_message};
