//! OpenAI Chat Completions.

pub mod calls;
