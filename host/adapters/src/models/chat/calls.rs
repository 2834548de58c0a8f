//! The calls that a message lists beside its content.

use hookcell::JsonRef;

use crate::models::call::{Call, ToolEvent, call_id, one_argument, with_result};
use crate::models::fields::{first_member, member};

/// The members of a message that list its calls.
pub const CALL_LISTS: [&str; 2] = ["tool_calls", "function_call"];

/// An item of `tool_calls` or the like. OpenAI wraps the name and arguments, and others do not.
pub fn read_listed_call(listed: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let Some(inner) = first_member(listed, &["function", "custom"]) else {
        return Some(with_result(Call::read(listed)?, listed));
    };
    let mut call = Call::read(inner)?;
    call.id = call_id(listed).unwrap_or(call.id);
    // A custom tool takes free text.
    if let Some(input) = member(listed, "custom").and_then(|custom| member(custom, "input")) {
        call = call.with_args(one_argument("input", input));
    }
    Some(vec![ToolEvent::Call(call)])
}
