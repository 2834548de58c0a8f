//! OpenAI Responses.

pub mod items;
pub mod request;
