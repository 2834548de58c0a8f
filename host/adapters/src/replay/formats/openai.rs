//! Messages of OpenAI's Chat Completions, including the older `function_call`.

use anyhow::{Context, Result, bail, ensure};
use hookcell::{JsonKind, JsonRef};

use crate::replay::conversation::{Call, Response, Turn, content, text};

pub fn read(role: String, message: JsonRef<'_>) -> Result<Turn> {
    let member = |key| message.get(key).filter(|value| !value.is_null());
    let content = content(member("content").or(member("refusal")));
    Ok(match role.as_str() {
        "system" | "developer" => Turn::Instruction { role, content },
        "user" => Turn::User(content),
        "assistant" => {
            let listed = member("tool_calls");
            let is_list = listed.is_none_or(|calls| calls.kind() == JsonKind::Array);
            ensure!(is_list, "\"tool_calls\" must be a list");
            let calls = listed.into_iter().flat_map(JsonRef::items);
            let calls = calls.chain(member("function_call")).map(call);
            let reason = text(message, "finish_reason").or_else(|| text(message, "stop_reason"));
            Turn::Model(Response::new(
                content,
                calls.collect::<Result<_>>()?,
                reason,
            ))
        }
        "tool" | "function" => Turn::Result {
            id: text(message, "tool_call_id")
                .or_else(|| text(message, "name"))
                .unwrap_or_default(),
            value: content,
            is_error: member("is_error").and_then(JsonRef::as_bool) == Some(true),
        },
        _ => bail!("\"role\" must be system, developer, user, assistant, tool or function"),
    })
}

fn call(call: JsonRef<'_>) -> Result<Call> {
    let inner = call.get("function").or(call.get("custom")).unwrap_or(call);
    let name = text(inner, "name").context("a tool call has no \"name\"")?;
    let mut args = ["arguments", "input", "args"].into_iter();
    Ok(Call::new(
        text(call, "id"),
        name,
        args.find_map(|key| inner.get(key)),
    ))
}
