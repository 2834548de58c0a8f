//! The parts of a message that are calls or results.
//!
//! Each reader gives `None` for what it does not know, or cannot read in full. That stays in the
//! message as content, and is reported if it looks like a call.

use hookcell::JsonRef;

use super::responses::read_item;
use crate::replay::call::{Call, ToolEvent, ToolResult, call_id};
use crate::replay::fields::{content, first_member, member, text};

/// The tool that Gemini's `executableCode` stands for.
const CODE_EXECUTION: &str = "code_execution";

pub fn read_part(part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    match text(part, "type") {
        Some(kind) => anthropic(&kind, part)
            .or_else(|| ai_sdk(&kind, part))
            .or_else(|| neutral(&kind, part))
            .or_else(|| read_item(part)),
        None => gemini(part).or_else(|| bedrock(part)),
    }
}

/// An item of `tool_calls` or the like. OpenAI wraps the name and arguments, and others do not.
pub fn read_listed_call(listed: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let Some(inner) = first_member(listed, &["function", "custom"]) else {
        return with_result(Call::read(listed)?, listed);
    };
    let mut read = Call::read(inner)?;
    read.id = call_id(listed).unwrap_or(read.id);
    call(read)
}

fn call(call: Call) -> Option<Vec<ToolEvent>> {
    Some(vec![ToolEvent::Call(call)])
}

fn result(result: ToolResult) -> Option<Vec<ToolEvent>> {
    Some(vec![ToolEvent::Result(result)])
}

fn with_result(call: Call, object: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let result = ToolResult::beside(&call, object).map(ToolEvent::Result);
    Some([ToolEvent::Call(call)].into_iter().chain(result).collect())
}

fn anthropic(kind: &str, part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    match kind {
        "tool_use" | "server_tool_use" => call(Call::read(part)?),
        "mcp_tool_use" => call(Call::read(part)?.on_mcp_server(&text(part, "server_name")?)),
        // Each server tool has a type of its own, such as `web_search_tool_result`.
        _ if kind.ends_with("tool_result") => result(ToolResult::read(part)),
        _ => None,
    }
}

/// Vercel's AI SDK: the parts of its messages for models, and of those for user interfaces.
fn ai_sdk(kind: &str, part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    match kind {
        "tool-call" => call(Call::read(part)?),
        "tool-result" | "tool-error" => {
            let mut read = ToolResult::read(part);
            if let Some(output) = member(part, "output")
                && let (Some(kind), Some(value)) = (text(output, "type"), output.get("value"))
            {
                read.value = content(Some(value));
                read.is_error |= kind.starts_with("error");
            }
            result(read)
        }
        "tool-invocation" => read_listed_call(member(part, "toolInvocation")?),
        "dynamic-tool" => with_result(Call::read(part)?, part),
        "step-start" | "tool-approval-request" | "tool-approval-response" => Some(Vec::new()),
        _ => with_result(
            Call::read_as(kind.strip_prefix("tool-")?.to_owned(), part)?,
            part,
        ),
    }
}

/// The forms that belong to no vendor: OpenTelemetry's messages and LangChain's content blocks.
fn neutral(kind: &str, part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    match kind {
        "tool_call" | "toolCall" | "server_tool_call" | "invalid_tool_call" => {
            read_listed_call(part)
        }
        "tool_call_response" => result(ToolResult::read(part)),
        _ => None,
    }
}

/// The REST API writes its keys in camel case, and the Python SDK in snake case.
fn gemini(part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    let either = |camel, snake| first_member(part, &[camel, snake]);
    if let Some(inner) = either("functionCall", "function_call") {
        call(Call::read(inner)?)
    } else if let Some(inner) = either("functionResponse", "function_response") {
        result(ToolResult::read(inner))
    } else if let Some(code) = either("executableCode", "executable_code") {
        call(Call::new(None, CODE_EXECUTION.to_owned(), Some(code)))
    } else {
        let inner = either("codeExecutionResult", "code_execution_result")?;
        result(ToolResult {
            id: CODE_EXECUTION.to_owned(),
            ..ToolResult::read(inner)
        })
    }
}

fn bedrock(part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    match member(part, "toolUse") {
        Some(inner) => call(Call::read(inner)?),
        None => result(ToolResult::read(member(part, "toolResult")?)),
    }
}
