//! OpenAI Chat Completions.

pub mod calls;
pub mod reply;
pub mod request;
