//! OpenAI Responses.

pub mod code_mode;
pub mod items;
mod js_literal;
pub mod reply;
pub mod request;
