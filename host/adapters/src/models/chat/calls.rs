//! The calls that a message lists beside its content.

use hookcell::JsonRef;

use crate::models::call::{Call, ToolEvent, call_id, with_result};
use crate::models::fields::first_member;

/// An item of `tool_calls` or the like. OpenAI wraps the name and arguments, and others do not.
pub fn read_listed_call(listed: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let Some(inner) = first_member(listed, &["function", "custom"]) else {
        return Some(with_result(Call::read(listed)?, listed));
    };
    let mut call = Call::read(inner)?;
    call.id = call_id(listed).unwrap_or(call.id);
    Some(vec![ToolEvent::Call(call)])
}
