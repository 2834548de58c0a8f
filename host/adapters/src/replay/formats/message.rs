//! Reads one message into turns.

use hookcell::{Json, JsonKind, JsonRef};

use super::langchain;
use super::parts::read_part;
use crate::models::call::{Call, ToolEvent, ToolResult};
use crate::models::chat::calls::{CALL_LISTS, read_listed_call};
use crate::models::fields::{content, first_member, join, member, text};
use crate::models::messages;
use crate::models::request::{Role, each};
use crate::models::responses::items::{is_bookkeeping, read_item};
use crate::replay::conversation::{Response, Turn};
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;

/// Where frameworks list a message's calls, besides the members of Chat Completions.
const OTHER_CALL_LISTS: [&str; 4] = [
    "toolCalls",
    "toolInvocations",
    "invalid_tool_calls",
    "functionCall",
];

/// How the chat templates of open models start a call in plain text.
const CALL_MARKERS: [&str; 6] = [
    "<tool_call>",
    "<function_call",
    "<functioncall>",
    "<function=",
    "[TOOL_CALLS]",
    "<|python_tag|>",
];

/// Whether `value` is a message, or an item that stands among messages.
pub fn is_message(value: JsonRef<'_>) -> bool {
    role_and_fields(value).is_some() || is_bookkeeping(value) || read_item(value).is_some()
}

/// The turns in `message`. Calls that it cannot take are left for `coverage` to report.
pub fn read_message<'a>(
    message: JsonRef<'a>,
    coverage: &mut Coverage<'a>,
) -> Result<Vec<Turn>, FormatError> {
    let mut turns = Turns::default();
    if is_bookkeeping(message) {
        coverage.mark_read(message);
        return Ok(Vec::new());
    }
    let Some((role, fields)) = role_and_fields(message) else {
        turns.extend(read_item(message).ok_or(FormatError::Missing("role"))?);
        coverage.mark_read(message);
        return Ok(turns.finish());
    };
    let parts = member(fields, "parts").filter(|parts| parts.items().len() > 0);
    let body = parts.or_else(|| first_member(fields, &["content", "refusal"]));
    match role {
        Role::System | Role::Developer => Ok(vec![Turn::Instruction {
            role,
            content: content(body),
        }]),
        Role::Assistant => Ok(read_response(fields, body, coverage)),
        Role::User => {
            let (mut results, rest) = split_results(body, coverage);
            if results.is_empty() {
                results.push(Turn::User(content(body)));
            } else if !rest.is_empty() {
                results.push(Turn::User(join(rest.into_iter())));
            }
            Ok(results)
        }
        Role::Tool => {
            let (mut results, rest) = split_results(body, coverage);
            if results.is_empty() || !rest.is_empty() {
                let mut result = ToolResult::read(fields);
                result.value = content(body);
                results.push(Turn::Result(result));
            }
            coverage.mark_members_read(fields, &["content", "parts", "artifact"]);
            Ok(results)
        }
        Role::Unknown => Err(FormatError::UnknownRole),
    }
}

/// Recordings also have the names that Gemini and LangChain use, in any case.
pub fn read_role(name: &str) -> Role {
    match name.trim().to_ascii_lowercase().as_str() {
        "model" | "ai" => Role::Assistant,
        "human" => Role::User,
        name => Role::named(name),
    }
}

fn role_and_fields(message: JsonRef<'_>) -> Option<(Role, JsonRef<'_>)> {
    let own = text(message, "role").map(|name| (read_role(&name), message));
    // Gemini lets a user's message go without a role.
    let gemini = || member(message, "parts").map(|_| (Role::User, message));
    own.or_else(|| langchain::role_and_fields(message))
        .or_else(gemini)
}

/// The results among the parts of `body`, and the other parts.
fn split_results<'a>(
    body: Option<JsonRef<'a>>,
    coverage: &mut Coverage<'a>,
) -> (Vec<Turn>, Vec<JsonRef<'a>>) {
    let (mut results, mut rest) = (Vec::new(), Vec::new());
    for part in body.into_iter().flat_map(each) {
        match read_part(part).map(<[_; 1]>::try_from) {
            Some(Ok([ToolEvent::Result(result)])) => {
                coverage.mark_read(part);
                results.push(Turn::Result(result));
            }
            _ => rest.push(part),
        }
    }
    (results, rest)
}

fn read_response<'a>(
    fields: JsonRef<'a>,
    body: Option<JsonRef<'a>>,
    coverage: &mut Coverage<'a>,
) -> Vec<Turn> {
    let mut turns = Turns::default();
    let mut has_tool_parts = false;
    for part in body.into_iter().flat_map(each) {
        if let Some(events) = read_part(part) {
            coverage.mark_read(part);
            has_tool_parts = true;
            turns.extend(events);
        } else {
            report_calls_in_text(first_member(part, &["text", "content"]), coverage);
            turns.parts.push(part);
        }
    }
    if !has_tool_parts {
        report_calls_in_text(body, coverage);
        turns.parts.clear();
        turns.whole_content = Some(content(body)).filter(|content| !content.view().is_null());
    }
    // LangChain and the AI SDK keep a call in up to three places, and it must count once.
    let holders = [Some(fields), member(fields, "additional_kwargs")];
    for holder in holders.into_iter().flatten() {
        let keys = CALL_LISTS.iter().chain(&OTHER_CALL_LISTS);
        for list in keys.filter_map(|key| member(holder, key)) {
            let earlier = Vec::from_iter(turns.calls().cloned());
            for listed in each(list) {
                let Some(events) = read_listed_call(listed) else {
                    continue;
                };
                coverage.mark_read(listed);
                let is_copy = matches!(events.first(), Some(ToolEvent::Call(call))
                    if earlier.iter().any(|other| other.is_same_as(call)));
                if !is_copy {
                    turns.extend(events);
                }
            }
        }
    }
    let results = fields.get("toolResults").into_iter().flat_map(each);
    for listed in results.filter(|listed| listed.kind() == JsonKind::Object) {
        coverage.mark_read(listed);
        turns.extend(vec![ToolEvent::Result(ToolResult::read(listed))]);
    }
    let mut turns = turns.finish();
    if turns.is_empty() {
        turns.push(Turn::Model(Response::new(Json::null(), Vec::new())));
    }
    if let Some(Turn::Model(last)) = turns.last_mut() {
        let of_messages = || messages::reply::finish_reason(fields).map(str::to_owned);
        last.finish_reason = text(fields, "finish_reason").or_else(of_messages);
    }
    turns
}

fn report_calls_in_text<'a>(text: Option<JsonRef<'a>>, coverage: &mut Coverage<'a>) {
    if let Some((part, text)) = text.and_then(|part| Some((part, part.as_str()?))) {
        for _ in CALL_MARKERS.iter().flat_map(|marker| text.matches(marker)) {
            coverage.skip_call(part, FormatError::CallInText);
        }
    }
}

/// Cuts a model's message at each result. Where tools run on the server, one message holds several
/// rounds of calls and results.
#[derive(Default)]
struct Turns<'a> {
    done: Vec<Turn>,
    /// The content of the response that is being read: its parts, or all of it at once.
    parts: Vec<JsonRef<'a>>,
    whole_content: Option<Json>,
    calls: Vec<Call>,
}

impl Turns<'_> {
    fn extend(&mut self, events: Vec<ToolEvent>) {
        for event in events {
            match event {
                ToolEvent::Call(call) => self.calls.push(call),
                ToolEvent::Result(result) => {
                    if !self.calls.is_empty() {
                        self.end_response();
                    }
                    self.done.push(Turn::Result(result));
                }
            }
        }
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.done.iter().flat_map(Turn::calls).chain(&self.calls)
    }

    fn end_response(&mut self) {
        let content = self
            .whole_content
            .take()
            .unwrap_or_else(|| join(self.parts.drain(..)));
        let calls = std::mem::take(&mut self.calls);
        if !content.view().is_null() || !calls.is_empty() {
            self.done.push(Turn::Model(Response::new(content, calls)));
        }
    }

    fn finish(mut self) -> Vec<Turn> {
        self.end_response();
        self.done
    }
}
