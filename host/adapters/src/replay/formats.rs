//! Reads a recorded conversation. The formats differ only in their messages.

mod anthropic;
mod openai;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use hookcell::{JsonKind, JsonRef};

use super::conversation::{Conversation, Turn, content, shorten_id, text};

/// `value` is an object with `messages`, or just the messages.
pub fn read(value: JsonRef<'_>, line: u64) -> Result<Conversation> {
    let messages = value.get("messages").unwrap_or(value);
    ensure!(
        messages.kind() == JsonKind::Array,
        "a conversation is an object with a list of \"messages\", or that list alone"
    );
    let mut turns = Vec::new();
    if let Some(system) = value.get("system").filter(|system| !system.is_null()) {
        let (role, content) = ("system".to_owned(), content(Some(system)));
        turns.push((0, Turn::Instruction { role, content }));
    }
    for (number, message) in (1..).zip(messages.items()) {
        let read = read_message(message).with_context(|| format!("message {number}"))?;
        turns.extend(read.into_iter().map(|turn| (number, turn)));
    }
    let mut conversation = Conversation {
        id: id(value),
        agent: None,
        line,
        model: text(value, "model").unwrap_or_else(|| "unknown".to_owned()),
        tools: declared_tools(value),
        turns,
    };
    if conversation.tools.is_empty() {
        let called: BTreeSet<_> = conversation.calls().map(|call| call.name.clone()).collect();
        conversation.tools.extend(called);
    }
    Ok(conversation)
}

pub fn read_message(message: JsonRef<'_>) -> Result<Vec<Turn>> {
    ensure!(
        message.get("messages").is_none(),
        "it is a conversation itself: an array of conversations must start the file"
    );
    let role = text(message, "role").context("it has no \"role\"")?;
    let mut parts = message.get("content").into_iter().flat_map(JsonRef::items);
    ensure!(
        !parts.any(is_foreign_call),
        "its tool call is in another format than OpenAI chat or Anthropic Messages"
    );
    // Without tool blocks, an Anthropic message is also an OpenAI one.
    match anthropic::has_tool_blocks(message) {
        true => anthropic::read(&role, message),
        false => Ok(vec![openai::read(role, message)?]),
    }
}

/// A call as Bedrock's Converse or the AI SDK writes it. As mere content it would go unjudged.
fn is_foreign_call(part: JsonRef<'_>) -> bool {
    part.get("toolUse").is_some() || text(part, "type").as_deref() == Some("tool-call")
}

fn id(conversation: JsonRef<'_>) -> Option<String> {
    let number = conversation
        .get("id")
        .filter(|id| id.kind() == JsonKind::Number);
    let id = text(conversation, "id").or_else(|| Some(number?.text().to_owned()));
    id.map(shorten_id)
}

fn declared_tools(conversation: JsonRef<'_>) -> Vec<String> {
    let lists = ["tools", "functions"].into_iter();
    let tools = lists
        .filter_map(|key| conversation.get(key))
        .flat_map(JsonRef::items);
    let name = |tool: JsonRef<'_>| {
        text(
            tool.get("function").or(tool.get("custom")).unwrap_or(tool),
            "name",
        )
    };
    tools.filter_map(name).collect()
}
