//! OpenAI Responses.

pub mod items;
