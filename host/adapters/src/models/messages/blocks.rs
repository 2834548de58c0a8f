//! The content blocks that are calls or results.

use hookcell::JsonRef;

use crate::models::call::{Call, ToolEvent, ToolResult};
use crate::models::fields::text;

/// The call or result in a block of type `kind`. `None` if it is neither, or cannot be read in full.
pub fn read_block(kind: &str, block: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let event = match kind {
        "tool_use" | "server_tool_use" => ToolEvent::Call(Call::read(block)?),
        "mcp_tool_use" => {
            ToolEvent::Call(Call::read(block)?.on_mcp_server(&text(block, "server_name")?))
        }
        // Each server tool has a type of its own, such as `web_search_tool_result`.
        _ if kind.ends_with("tool_result") => ToolEvent::Result(ToolResult::read(block)),
        _ => return None,
    };
    Some(vec![event])
}
