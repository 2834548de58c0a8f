//! LangChain's messages, which have a type or a class where others have a role.

use hookcell::JsonRef;

use super::message::read_role;
use crate::models::fields::{first_member, member, text};
use crate::models::request::Role;

/// The role and the fields of a message as `dumpd`, `messages_to_dict` or `model_dump` writes it.
pub fn role_and_fields(message: JsonRef<'_>) -> Option<(Role, JsonRef<'_>)> {
    let class = member(message, "lc").and_then(|_| message.get("id")?.items().last()?.as_str());
    let kind = class.map(String::from).or_else(|| text(message, "type"))?;
    let fields = first_member(message, &["kwargs", "data"]).unwrap_or(message);
    fields.get("content")?;
    let role = match kind.trim_end_matches("Chunk") {
        "system" | "SystemMessage" => Role::System,
        "human" | "HumanMessage" => Role::User,
        "ai" | "AIMessage" => Role::Assistant,
        "tool" | "ToolMessage" | "function" | "FunctionMessage" => Role::Tool,
        "chat" | "ChatMessage" => read_role(&text(fields, "role")?),
        _ => return None,
    };
    Some((role, fields))
}
