//! The parts of a message that are calls or results.
//!
//! Each reader gives `None` for what it does not know, or cannot read in full. That stays in the
//! message as content, and is reported if it looks like a call.

use hookcell::JsonRef;

use crate::models::call::{Call, ToolEvent, ToolResult, with_result};
use crate::models::chat::calls::read_listed_call;
use crate::models::fields::{content, first_member, member, text};
use crate::models::messages::blocks::read_block;
use crate::models::responses::items::read_item;

/// The tool that Gemini's `executableCode` stands for.
const CODE_EXECUTION: &str = "code_execution";

pub fn read_part(part: JsonRef<'_>) -> Option<Vec<ToolEvent>> {
    match text(part, "type") {
        Some(kind) => read_block(&kind, part)
            .or_else(|| ai_sdk(&kind, part))
            .or_else(|| neutral(&kind, part))
            .or_else(|| read_item(part)),
        None => gemini(part).or_else(|| bedrock(part)),
    }
}

fn call(call: Call) -> Option<Vec<ToolEvent>> {
    Some(vec![ToolEvent::Call(call)])
}

fn result(result: ToolResult) -> Option<Vec<ToolEvent>> {
    Some(vec![ToolEvent::Result(result)])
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
        "dynamic-tool" => Some(with_result(Call::read(part)?, part)),
        "step-start" | "tool-approval-request" | "tool-approval-response" => Some(Vec::new()),
        _ => {
            let call = Call::read_as(kind.strip_prefix("tool-")?.to_owned(), part)?;
            Some(with_result(call, part))
        }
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
