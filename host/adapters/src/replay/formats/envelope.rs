//! Finds the messages in a request, a response, or a log's record of both.

use std::collections::BTreeSet;

use hookcell::{JsonKind, JsonRef};

use super::message::{is_message, read_message};
use crate::models::call::Call;
use crate::models::fields::{content, first_member, identifier, member, shorten_id, text};
use crate::models::request::Role;
use crate::models::responses::items::declares_tools;
use crate::models::tools::declared_tools;
use crate::models::{chat, responses};
use crate::replay::conversation::{Conversation, Turn};
use crate::replay::coverage::Coverage;
use crate::replay::error::FormatError;

const SYSTEM_KEYS: [&str; 4] = [
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
];
/// The lists of messages that go to a model.
const HISTORY_KEYS: [&str; 3] = ["messages", "contents", "input"];
/// What comes back, in OpenAI's Chat Completions, in Gemini, and in OpenAI's Responses or Bedrock.
const REPLY_KEYS: [&str; 3] = ["choices", "candidates", "output"];
/// Under which logs and batch files keep a request or a response.
const WRAPPER_KEYS: [&str; 3] = ["request", "body", "response"];
/// Where a request describes its tools. These are no calls.
const DECLARATION_KEYS: [&str; 4] = ["tools", "functions", "toolConfig", "tool_choice"];

/// Whether `value` is an object that holds messages.
pub fn is_conversation(value: JsonRef<'_>) -> bool {
    first_member(value, &["messages", "contents", "choices", "candidates"]).is_some()
}

/// `value` is an object with messages, or just the messages. It starts on `line`.
pub fn read_conversation<'a>(
    value: JsonRef<'a>,
    line: u64,
    coverage: &mut Coverage<'a>,
) -> Result<Conversation, FormatError> {
    if !is_conversation(value) && is_message(value) {
        return Err(FormatError::LoneMessage);
    }
    let mut reader = Reader {
        coverage,
        model: None,
        tools: Vec::new(),
        turns: Vec::new(),
        has_list: false,
        messages: 0,
        skipped: Vec::new(),
    };
    reader.envelope(value);
    let Reader {
        model,
        mut tools,
        turns,
        has_list,
        messages,
        mut skipped,
        ..
    } = reader;
    if messages == 0 && !has_list {
        return Err(FormatError::NoMessages);
    }
    if messages > 0 && skipped.len() == messages {
        return Err(skipped.swap_remove(0).1);
    }
    for (message, why) in skipped {
        coverage.skip_message(message, why);
    }
    if tools.is_empty() {
        let calls = turns.iter().flat_map(|(_, turn)| turn.calls());
        tools.extend(BTreeSet::from_iter(calls.map(|call| call.name.clone())));
    }
    Ok(Conversation {
        id: identifier(value, &["id", "custom_id"]).map(shorten_id),
        agent: None,
        line,
        model: model.unwrap_or_else(|| "unknown".to_owned()),
        tools,
        turns,
    })
}

struct Reader<'a, 'c> {
    coverage: &'c mut Coverage<'a>,
    model: Option<String>,
    tools: Vec<String>,
    turns: Vec<(usize, Turn)>,
    /// Whether a list of messages was found, even an empty one.
    has_list: bool,
    messages: usize,
    skipped: Vec<(JsonRef<'a>, FormatError)>,
}

impl<'a> Reader<'a, '_> {
    fn envelope(&mut self, value: JsonRef<'a>) {
        if value.kind() == JsonKind::Array {
            return self.list(value);
        }
        if !is_conversation(value) && is_message(value) {
            return self.message(value);
        }
        self.model = self.model.take().or_else(|| text(value, "model"));
        if self.tools.is_empty() {
            self.tools = declared_tools(value);
        }
        if let Some(system) = first_member(value, &SYSTEM_KEYS) {
            let content = content(member(system, "parts").or(Some(system)));
            let role = Role::System;
            self.turns.push((0, Turn::Instruction { role, content }));
        }
        if let Some(history) = first_member(value, &HISTORY_KEYS) {
            self.coverage.mark_members_read(value, &DECLARATION_KEYS);
            // In a request this picks a tool. With arguments it would be a call.
            if member(value, "function_call").is_some_and(|choice| choice.members().len() == 1) {
                self.coverage.mark_members_read(value, &["function_call"]);
            }
            self.history(value, history);
        }
        if let Some(reply) = first_member(value, &REPLY_KEYS) {
            self.reply(reply);
            self.finished_with(responses::reply::finish_reason(value).map(str::to_owned));
        }
        for inner in WRAPPER_KEYS.iter().filter_map(|key| member(value, key)) {
            self.envelope(inner);
        }
    }

    fn history(&mut self, request: JsonRef<'a>, history: JsonRef<'a>) {
        let is_input = member(request, "input").is_some_and(|input| input == history);
        match history.kind() {
            JsonKind::Array => self.list(history),
            // The Responses API takes a lone prompt as `input`.
            JsonKind::String if is_input && text(request, "model").is_some() => {
                self.messages += 1;
                self.turns
                    .push((self.messages, Turn::User(history.to_json())));
            }
            // Many files that hold no conversation have an `input` too.
            _ if is_input => self.envelope(history),
            _ => self.message(history),
        }
    }

    fn reply(&mut self, reply: JsonRef<'a>) {
        if let Some(message) = member(reply, "message") {
            return self.message(message);
        }
        for choice in reply.items() {
            let inner = first_member(choice, &["message", "content"]);
            self.message(inner.filter(|inner| is_message(*inner)).unwrap_or(choice));
            let of_chat = chat::reply::finish_reason(choice).map(str::to_owned);
            self.finished_with(of_chat.or_else(|| text(choice, "finishReason")));
        }
    }

    /// Notes why the model stopped, if the latest message was a part of its response.
    fn finished_with(&mut self, reason: Option<String>) {
        if let Some((number, Turn::Model(response))) = self.turns.last_mut()
            && reason.is_some()
        {
            let latest = response.tool_calls.last().and_then(|call| call.message);
            if latest.unwrap_or(*number) == self.messages {
                response.finish_reason = reason;
            }
        }
    }

    fn list(&mut self, messages: JsonRef<'a>) {
        self.has_list = true;
        messages.items().for_each(|message| self.message(message));
    }

    fn message(&mut self, message: JsonRef<'a>) {
        self.messages += 1;
        let kind = text(message, "type").unwrap_or_default();
        if declares_tools(&kind) {
            self.tools.extend(declared_tools(message));
        }
        let read = match is_conversation(message) {
            true => Err(FormatError::NestedConversation),
            false => read_message(message, self.coverage),
        };
        let turns = match read {
            Ok(turns) => turns,
            Err(why) => return self.skipped.push((message, why)),
        };
        // The Responses API gives one response as several items: its text, and then each call.
        let is_call_item = kind.ends_with("_call");
        for turn in turns {
            match (self.turns.last_mut(), turn) {
                (Some((_, Turn::Model(response))), Turn::Model(more)) if is_call_item => {
                    let message = Some(self.messages);
                    let calls = more.tool_calls.into_iter();
                    response
                        .tool_calls
                        .extend(calls.map(|call| Call { message, ..call }));
                }
                (_, turn) => self.turns.push((self.messages, turn)),
            }
        }
    }
}
