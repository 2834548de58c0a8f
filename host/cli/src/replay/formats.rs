//! Reads a recorded conversation. The formats differ only in their messages.

mod anthropic;
mod openai;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use hookcell::{JsonRef, Kind};

use super::conversation::{Conversation, Turn, content, text};

/// Enough for any real id, and well within the limit on a session's.
const MAX_ID_BYTES: usize = 200;

/// `value` is an object with `messages`, or just the messages.
pub fn read(value: JsonRef<'_>, line: u64) -> Result<Conversation> {
    let messages = value.get("messages").unwrap_or(value);
    ensure!(
        messages.kind() == Kind::Array,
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

fn read_message(message: JsonRef<'_>) -> Result<Vec<Turn>> {
    let role = text(message, "role").context("it has no \"role\"")?;
    // Without tool blocks, an Anthropic message is also an OpenAI one.
    match anthropic::has_tool_blocks(message) {
        true => anthropic::read(&role, message),
        false => Ok(vec![openai::read(role, message)?]),
    }
}

fn id(conversation: JsonRef<'_>) -> Option<String> {
    let number = conversation
        .get("id")
        .filter(|id| id.kind() == Kind::Number);
    let mut id = text(conversation, "id").or_else(|| Some(number?.text().to_owned()))?;
    id.truncate(id.floor_char_boundary(MAX_ID_BYTES));
    Some(id)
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
