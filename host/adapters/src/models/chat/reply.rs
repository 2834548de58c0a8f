//! Reads a chat completion, or its chunks.

mod write;

use std::collections::{BTreeMap, HashMap};

use hookcell::{Json, JsonKind, JsonRef};

use crate::models::call::{Call, one_argument};
use crate::models::fields::{member, text};
use crate::models::reply::{
    Arrival, Event, Fate, Finding, Format, Found, Malformed, Summary, ToolCall, items, kind, number,
};
use crate::sse::Frame;

/// The most that the API's `n` may be.
const MAX_CHOICES: usize = 128;

/// No chunk says that reasoning is over. It is taken to be once so many bytes of the answer follow it.
const ANSWER_HAS_BEGUN: usize = 64;

const CONTENT: &str = "content/";
/// What the names of all other parts start with.
const BESIDE: &str = "beside/";
const REFUSAL: &str = "beside/refusal/";
const TRANSCRIPT: &str = "beside/transcript/";

/// One reply of Chat Completions.
#[derive(Default)]
pub struct Reply {
    choices: BTreeMap<usize, Choice>,
    calls: Vec<Assembled>,
    has_failed: bool,
}

#[derive(Default)]
struct Choice {
    finish_reason: Option<&'static str>,
    has_content: bool,
    /// The bytes of content since any other part got text.
    content_since: usize,
    /// The number of the call at each `index`. The legacy `function_call` has none.
    calls: HashMap<Option<usize>, usize>,
}

/// A call, as far as its fragments have come.
#[derive(Default)]
struct Assembled {
    choice: usize,
    id: String,
    name: String,
    arguments: String,
    is_custom: bool,
}

/// The member of a choice that has its message.
fn body_key(is_chunk: bool) -> &'static str {
    if is_chunk { "delta" } else { "message" }
}

fn choice_index(choice: JsonRef<'_>, position: usize, is_chunk: bool) -> usize {
    (number(choice, "index").filter(|_| is_chunk)).unwrap_or(position)
}

impl Reply {
    fn read<'a>(
        &mut self,
        reply: JsonRef<'a>,
        is_chunk: bool,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        for (position, choice) in items(reply, "choices")?.enumerate() {
            found.choice = choice_index(choice, position, is_chunk);
            if found.choice >= MAX_CHOICES {
                return Err(Malformed("it has more than 128 choices"));
            }
            self.read_choice(choice, is_chunk, found)?;
        }
        found.choice = self.choices.keys().next().copied().unwrap_or_default();
        self.has_failed |= member(reply, "error").is_some();
        found.is_last = self.has_failed;
        Ok(())
    }

    fn read_choice<'a>(
        &mut self,
        choice: JsonRef<'a>,
        is_chunk: bool,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        let (first_finding, mut content) = (found.findings.len(), 0);
        if let Some(body) = member(choice, body_key(is_chunk)) {
            content = read_texts(body, Arrival::Piece, found);
            self.read_calls(body, is_chunk, found)?;
            if is_chunk {
                found.sweep_delta(body, BESIDE);
            }
        }
        // Some servers repeat the message so far in each chunk.
        if let Some(copy) = member(choice, body_key(!is_chunk)) {
            read_texts(copy, Arrival::Copy, found);
            if items(copy, "tool_calls")?.next().is_some()
                || member(copy, "function_call").is_some()
            {
                return Err(Malformed("a choice has tool calls outside its message"));
            }
        }
        found.text((choice, "text"), "text/", kind::TEXT, Arrival::Piece);
        if let Some(logprobs) = member(choice, "logprobs") {
            found.logprobs((logprobs, "content"), CONTENT, Arrival::Piece);
            found.logprobs((logprobs, "refusal"), REFUSAL, Arrival::Piece);
        }
        found.sweep(choice);

        let state = self.choices.entry(found.choice).or_default();
        state.finish_reason = finish_reason(choice).or(state.finish_reason);
        state.has_content |= content > 0;
        let before = state.content_since;
        state.content_since = match found.findings[first_finding..].iter().any(is_beside) {
            true => 0,
            false => before + content,
        };
        if before < ANSWER_HAS_BEGUN && state.content_since >= ANSWER_HAS_BEGUN {
            found.add(Finding::End(BESIDE.to_owned()));
        }
        Ok(())
    }

    fn read_calls<'a>(
        &mut self,
        body: JsonRef<'a>,
        is_chunk: bool,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        for (position, listed) in items(body, "tool_calls")?.enumerate() {
            let (function, custom) = (member(listed, "function"), member(listed, "custom"));
            if function.is_some() && custom.is_some() {
                return Err(Malformed("a tool call is of two types"));
            }
            let index = choice_index(listed, position, is_chunk);
            let id = text(listed, "id").unwrap_or_default();
            let call = self.call_at(Some(index), id, function.or(custom), found);
            call.is_custom |= custom.is_some();
            if let Some(inner) = function.or(custom) {
                call.add(inner, found);
            }
        }
        if let Some(inner) = member(body, "function_call") {
            self.call_at(None, String::new(), None, found)
                .add(inner, found);
        }
        Ok(())
    }

    /// The call that a fragment continues or begins.
    fn call_at(
        &mut self,
        index: Option<usize>,
        id: String,
        inner: Option<JsonRef<'_>>,
        found: &mut Found<'_>,
    ) -> &mut Assembled {
        let numbers = &mut self.choices.entry(found.choice).or_default().calls;
        // Some servers give every call the same index.
        let is_another = |known: &str| {
            !known.is_empty()
                && !id.is_empty()
                && known != id
                && inner.is_some_and(|inner| text(inner, "name").is_some())
        };
        let known = numbers.get(&index).copied();
        let number =
            (known.filter(|number| !is_another(&self.calls[*number].id))).unwrap_or_else(|| {
                self.calls.push(Assembled {
                    choice: found.choice,
                    ..Assembled::default()
                });
                self.calls.len() - 1
            });
        numbers.insert(index, number);
        found.calls.push(number);
        let call = &mut self.calls[number];
        if call.id.is_empty() {
            call.id = id;
        }
        call
    }
}

impl Assembled {
    fn arguments_key(&self) -> &'static str {
        if self.is_custom { "input" } else { "arguments" }
    }

    fn add<'a>(&mut self, inner: JsonRef<'a>, found: &mut Found<'a>) {
        let name = found.claim_string(inner, "name").and_then(JsonRef::as_str);
        // Some servers repeat the name in every fragment.
        self.name.extend(name.filter(|name| *name != self.name));
        if let Some(arguments) = member(inner, self.arguments_key()) {
            found.claim(arguments);
            self.arguments += &arguments.as_str().unwrap_or(arguments.text().into());
        }
    }

    fn whole(&self) -> ToolCall {
        let id = (!self.id.is_empty()).then(|| self.id.clone());
        let arguments = match self.is_custom {
            true => one_argument("input", &self.arguments),
            false => Json::from(self.arguments.as_str()),
        };
        let call = Call::new(id, self.name.clone(), Some(arguments.view()));
        ToolCall::of(self.choice, &self.id, call)
    }
}

/// Returns the size of the content.
fn read_texts<'a>(body: JsonRef<'a>, arrival: Arrival, found: &mut Found<'a>) -> usize {
    found.text(
        (body, "reasoning_content"),
        "beside/reasoning_content/",
        kind::THINKING,
        arrival,
    );
    found.text(
        (body, "reasoning"),
        "beside/reasoning/",
        kind::THINKING,
        arrival,
    );
    read_signed_reasoning(body, arrival, found);
    let content = found.text((body, "content"), CONTENT, kind::TEXT, arrival);
    found.text((body, "refusal"), REFUSAL, kind::REFUSAL, arrival);
    if let Some(audio) = member(body, "audio") {
        found.text((audio, "transcript"), TRANSCRIPT, kind::TRANSCRIPT, arrival);
        found.dependent((audio, "data"), TRANSCRIPT);
    }
    content
}

/// Routers pass on Anthropic's thinking blocks under these names. A changed one loses its signature.
fn read_signed_reasoning<'a>(body: JsonRef<'a>, arrival: Arrival, found: &mut Found<'a>) {
    for (list, key) in [
        ("reasoning_details", "text"),
        ("thinking_blocks", "thinking"),
    ] {
        for (position, block) in body
            .get(list)
            .into_iter()
            .flat_map(JsonRef::items)
            .enumerate()
        {
            let index = number(block, "index").unwrap_or(position);
            let part = format!("{BESIDE}{list}/{index}/{key}/");
            found.text((block, key), &part, kind::THINKING, arrival);
            found.dependent((block, "signature"), &part);
        }
    }
}

fn is_beside((_, finding): &(usize, Finding<'_>)) -> bool {
    matches!(finding, Finding::Text { part, string, .. } if part.starts_with(BESIDE) && string.text() != "\"\"")
}

/// In the words that interceptors get for every API.
pub fn finish_reason(choice: JsonRef<'_>) -> Option<&'static str> {
    Some(match text(choice, "finish_reason")?.as_str() {
        "tool_calls" | "function_call" => "tool_calls",
        "length" => "length",
        "content_filter" => "content_filter",
        "error" => "error",
        _ => "stop",
    })
}

impl Format for Reply {
    fn read_reply<'a>(
        &mut self,
        reply: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        self.read(reply, false, found)
    }

    fn read_event<'a>(
        &mut self,
        _: Option<&str>,
        chunk: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        self.read(chunk, true, found)
    }

    fn may_stop(&self, said_done: bool) -> bool {
        let has_ended = |choice: &Choice| choice.finish_reason.is_some();
        said_done || (!self.choices.is_empty() && self.choices.values().all(has_ended))
    }

    fn summary(&mut self) -> Summary {
        let otherwise = if self.has_failed { "error" } else { "stop" };
        let reasons = (self.choices.iter())
            .map(|(index, choice)| (*index, choice.finish_reason.unwrap_or(otherwise)));
        Summary {
            finish_reasons: reasons.collect(),
            calls: self.calls.iter().map(Assembled::whole).collect(),
            ..Summary::default()
        }
    }

    fn can_carry(&self, call: usize, arguments: &[Json]) -> bool {
        let is_input =
            |(key, value): (&str, JsonRef<'_>)| key == "input" && value.kind() == JsonKind::String;
        let members = || arguments[0].view().members();
        !self.calls[call].is_custom || (members().len() == 1 && members().all(is_input))
    }

    fn write_reply(&self, reply: JsonRef<'_>, fates: &[Fate]) -> String {
        write::reply(self, reply, fates)
    }

    fn write_events(&self, events: Vec<Event>, fates: &[Fate]) -> Vec<Frame> {
        write::chunks(self, events, fates)
    }
}
