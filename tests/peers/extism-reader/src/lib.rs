//! As `tests/guests/reader`. It is handed the whole context, and decodes only what it needs.

use extism_pdk::{FnResult, plugin_fn};
use serde::Deserialize;

#[derive(Deserialize)]
struct Context {
    tool_call: Call,
}

#[derive(Deserialize)]
struct Call {
    args: Args,
}

#[derive(Deserialize)]
struct Args {
    command: String,
}

#[plugin_fn]
pub fn intercept(context: Vec<u8>) -> FnResult<&'static str> {
    let context: Context = serde_json::from_slice(&context)?;
    Ok(match context.tool_call.args.command.starts_with("halt") {
        true => r#"{"decision":"deny","reason":"halt"}"#,
        false => r#"{"decision":"allow"}"#,
    })
}
