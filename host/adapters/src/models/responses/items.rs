//! The items of OpenAI's Responses API that are not messages.

use std::collections::BTreeMap;

use hookcell::{Json, JsonRef};

use crate::models::call::{Call, ToolEvent, ToolResult, call_id, number_parts, one_argument};
use crate::models::fields::{content, first_member, member, text};

/// Whether `item` is one that no point shows, and that holds no call.
pub fn is_bookkeeping(item: JsonRef<'_>) -> bool {
    matches!(
        text(item, "type").as_deref(),
        Some(
            "reasoning"
                | "compaction"
                | "mcp_list_tools"
                | "mcp_approval_response"
                | "tool_search_output"
        )
    )
}

/// Whether an item of type `kind` adds to the request's tools.
pub fn declares_tools(kind: &str) -> bool {
    matches!(kind, "tool_search_output" | "additional_tools")
}

/// The id of the stored item that `item` stands for, if it only names one. The API lets such a
/// reference leave its type out.
pub fn referenced_item(item: JsonRef<'_>) -> Option<String> {
    let is_reference = match text(item, "type").unwrap_or_default().as_str() {
        "" => member(item, "role").is_none(),
        kind => kind == "item_reference",
    };
    text(item, "id").filter(|_| is_reference)
}

/// The calls and results in `item`. `None` if it is none, or cannot be read in full.
pub fn read_item(item: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let kind = text(item, "type")?;
    if kind.ends_with("_call_output") {
        return Some(vec![ToolEvent::Result(ToolResult::read(item))]);
    }
    let named = |name: &str, args| Call::new(call_id(item), name.to_owned(), args);
    let with_members = |name: &str, keys: &[&str]| {
        let members = keys
            .iter()
            .filter_map(|key| Some((*key, member(item, key)?)));
        Some(named(name, None).with_args(Json::of(&BTreeMap::from_iter(members)).ok()?))
    };
    let call = match kind.as_str() {
        "function_call" => in_namespace(Call::read(item)?, item),
        "custom_tool_call" => {
            let input = one_argument("input", member(item, "input")?);
            in_namespace(Call::read(item)?.with_args(input), item)
        }
        "mcp_call" | "mcp_approval_request" => {
            Call::read(item)?.on_mcp_server(&text(item, "server_label")?)
        }
        "local_shell_call" => named("shell", Some(member(item, "action")?)),
        "shell_call" => return shell_commands(item),
        "apply_patch_call" => {
            let patch = patch(member(item, "operation")?)?;
            named("apply_patch", None).with_args(one_argument("input", patch))
        }
        "computer_call" => match member(item, "action") {
            Some(action) => named("computer", Some(action)),
            None => with_members("computer", &["actions"])?,
        },
        "web_search_call" => named("web_search", member(item, "action")),
        "file_search_call" => with_members("file_search", &["queries"])?,
        "code_interpreter_call" => with_members("code_interpreter", &["code"])?,
        "image_generation_call" => with_members("image_generation", &["revised_prompt"])?,
        "tool_search_call" => named("tool_search", member(item, "arguments")),
        _ => return None,
    };
    // A tool that runs on the server has its result in the same item.
    let value = first_member(item, &["output", "outputs", "results", "error"]);
    // A search shows its results only on request, but the model has read them all the same.
    let is_search = matches!(kind.as_str(), "web_search_call" | "file_search_call");
    let result = (value.is_some() || is_search).then(|| ToolResult {
        id: call.id.clone(),
        value: content(value),
        ..ToolResult::read(item)
    });
    Some(
        [ToolEvent::Call(call)]
            .into_iter()
            .chain(result.map(ToolEvent::Result))
            .collect(),
    )
}

/// Codex puts the tools of an MCP server in a namespace, and tells its hooks the joined name.
fn in_namespace(call: Call, item: JsonRef<'_>) -> Call {
    match text(item, "namespace").as_deref().and_then(mcp_server) {
        Some(server) => call.on_mcp_server(server),
        None => call,
    }
}

/// The MCP server whose tools are in `namespace`, if it is such a one.
pub fn mcp_server(namespace: &str) -> Option<&str> {
    Some(namespace.strip_prefix("mcp__")?.trim_end_matches("__"))
}

/// Each command runs in a shell of its own, so each is a call.
fn shell_commands(item: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let call = |command| {
        Call::new(call_id(item), "shell".to_owned(), None)
            .with_args(one_argument("command", command))
    };
    let mut calls = Vec::from_iter(item.get("action")?.get("commands")?.items().map(call));
    number_parts(&mut calls);
    (!calls.is_empty()).then(|| calls.into_iter().map(ToolEvent::Call).collect())
}

/// The operation as the text that an `apply_patch` tool takes.
fn patch(operation: JsonRef<'_>) -> Option<String> {
    let verb = match text(operation, "type")?.as_str() {
        "create_file" => "Add",
        "update_file" => "Update",
        "delete_file" => "Delete",
        _ => return None,
    };
    let (path, diff) = (
        text(operation, "path")?,
        text(operation, "diff").unwrap_or_default(),
    );
    let diff = String::from_iter(diff.lines().flat_map(|line| [line, "\n"]));
    Some(format!(
        "*** Begin Patch\n*** {verb} File: {path}\n{diff}*** End Patch\n"
    ))
}
