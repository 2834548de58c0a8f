//! OpenAI Chat Completions.

pub mod calls;
pub mod request;
