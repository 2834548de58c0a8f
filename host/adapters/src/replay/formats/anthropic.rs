//! Messages of Anthropic's Messages API, where calls and results are blocks of the content.

use anyhow::{Context, Result, ensure};
use hookcell::JsonRef;

use crate::replay::conversation::{Call, Response, Turn, content, join, text};

const CALL: &str = "tool_use";
const RESULT: &str = "tool_result";

pub fn has_tool_blocks(message: JsonRef<'_>) -> bool {
    blocks(message).any(|block| is(block, CALL) || is(block, RESULT))
}

pub fn read(role: &str, message: JsonRef<'_>) -> Result<Vec<Turn>> {
    for (kind, owner) in [(CALL, "assistant"), (RESULT, "user")] {
        let fits = role == owner || !blocks(message).any(|block| is(block, kind));
        ensure!(fits, "a {kind} block needs the role \"{owner}\"");
    }
    let (tools, rest): (Vec<_>, Vec<_>) =
        blocks(message).partition(|block| is(*block, CALL) || is(*block, RESULT));
    if role == "assistant" {
        let calls = tools.into_iter().map(call).collect::<Result<_>>()?;
        let response = Response::new(join(rest.into_iter()), calls, text(message, "stop_reason"));
        return Ok(vec![Turn::Model(response)]);
    }
    let said = (!rest.is_empty()).then(|| Turn::User(join(rest.into_iter())));
    Ok(tools.into_iter().map(result).chain(said).collect())
}

fn blocks(message: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    message.get("content").into_iter().flat_map(JsonRef::items)
}

fn is(block: JsonRef<'_>, kind: &str) -> bool {
    text(block, "type").as_deref() == Some(kind)
}

fn call(block: JsonRef<'_>) -> Result<Call> {
    let name = text(block, "name").context("a tool_use block has no \"name\"")?;
    Ok(Call::new(text(block, "id"), name, block.get("input")))
}

fn result(block: JsonRef<'_>) -> Turn {
    Turn::Result {
        id: text(block, "tool_use_id").unwrap_or_default(),
        value: content(block.get("content")),
        is_error: block.get("is_error").and_then(JsonRef::as_bool) == Some(true),
    }
}
