//! Reads a message, or its events.

mod write;

use hookcell::{Json, JsonRef};

use super::blocks;
use crate::models::call::{Call, ToolEvent, call_id};
use crate::models::fields::{member, text};
use crate::models::reply::{
    Arrival, Event, Fate, Finding, Format, Found, Malformed, Summary, ToolCall, items, kind, number,
};
use crate::sse::Frame;

/// The type of a block that the client is to run.
const TOOL_USE: &str = "tool_use";

/// One reply of Messages.
#[derive(Default)]
pub struct Reply {
    /// For each content block, what is kept of it if it is a call or a result.
    blocks: Vec<Option<ToolBlock>>,
    calls: usize,
    finish_reason: Option<&'static str>,
    /// A part of a call came in a frame with no name, which some clients skip.
    has_unnamed_frame: bool,
}

struct ToolBlock {
    start: Json,
    /// The pieces of its input.
    partial_json: String,
    /// Its number, if it is a call for the client.
    call: Option<usize>,
}

impl Reply {
    fn read_message<'a>(
        &mut self,
        message: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        self.finish_reason = finish_reason(message);
        items(message, "content")?.for_each(|block| self.read_block(block, found));
        Ok(())
    }

    fn read_block<'a>(&mut self, block: JsonRef<'a>, found: &mut Found<'a>) {
        let kind = text(block, "type").unwrap_or_default();
        found.is_kept = true;
        if !kind.ends_with("tool_use") && !kind.ends_with("tool_result") {
            read_texts(block, self.blocks.len(), found);
            return self.blocks.push(None);
        }
        let call = (kind == TOOL_USE).then_some(self.calls);
        if let Some(call) = call {
            found.claim_string(block, "name");
            block
                .get("input")
                .into_iter()
                .for_each(|input| found.claim(input));
            found.calls.push(call);
            self.calls += 1;
        }
        self.blocks.push(Some(ToolBlock {
            start: block.to_json(),
            partial_json: String::new(),
            call,
        }));
    }

    fn read_delta<'a>(
        &mut self,
        index: usize,
        delta: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        if let Some(piece) = member(delta, "partial_json") {
            let (Some(block), Some(text)) = (self.blocks.get_mut(index), piece.as_str()) else {
                return Err(Malformed("a tool's input belongs to no block"));
            };
            if let Some(block) = block {
                block.partial_json += &text;
                if block.call.is_some() {
                    found.claim(piece);
                }
            }
        }
        read_texts(delta, index, found);
        Ok(())
    }

    fn call_at(&self, index: usize) -> Option<usize> {
        self.blocks.get(index)?.as_ref()?.call
    }
}

/// Reads the start of a block, or a delta: both name their texts alike.
fn read_texts<'a>(object: JsonRef<'a>, index: usize, found: &mut Found<'a>) {
    found.text(
        (object, "text"),
        &format!("{index}/text/"),
        kind::TEXT,
        Arrival::Piece,
    );
    let part = format!("{index}/thinking/");
    found.text((object, "thinking"), &part, kind::THINKING, Arrival::Piece);
    if let Some(string) = object
        .get("signature")
        .filter(|_| text(object, "signature").is_some())
    {
        found.add(Finding::Signature { part, string });
    }
    found.sweep_delta(object, &format!("{index}/"));
}

/// In the words that interceptors get for every API.
pub fn finish_reason(object: JsonRef<'_>) -> Option<&'static str> {
    Some(match text(object, "stop_reason")?.as_str() {
        TOOL_USE => "tool_calls",
        "max_tokens" | "model_context_window_exceeded" => "length",
        "refusal" => "content_filter",
        _ => "stop",
    })
}

impl ToolBlock {
    /// The call with the input that was streamed, or else with that of its start.
    fn with_input(&self, call: Call) -> Call {
        if self.partial_json.is_empty() {
            return call;
        }
        let input = Json::from(self.partial_json.as_str());
        Call::new(Some(call.id), call.name, Some(input.view()))
    }

    fn client_call(&self, copies_differ: bool) -> ToolCall {
        let start = self.start.view();
        let (id, input) = (call_id(start), member(start, "input"));
        let call = Call::new(id.clone(), text(start, "name").unwrap_or_default(), input);
        ToolCall {
            copies_differ: copies_differ
                || (!self.partial_json.is_empty() && call.args.view().members().len() > 0),
            ..ToolCall::of(0, &id.unwrap_or_default(), self.with_input(call))
        }
    }

    fn hosted_events(&self) -> impl Iterator<Item = ToolEvent> {
        let kind = text(self.start.view(), "type").unwrap_or_default();
        let events = blocks::read_block(&kind, self.start.view()).unwrap_or_default();
        events.into_iter().map(|event| match event {
            ToolEvent::Call(call) => ToolEvent::Call(self.with_input(call)),
            result @ ToolEvent::Result(_) => result,
        })
    }
}

impl Format for Reply {
    fn read_reply<'a>(
        &mut self,
        reply: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        self.read_message(reply, found)
    }

    fn read_event<'a>(
        &mut self,
        name: Option<&str>,
        event: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        let kind = text(event, "type");
        // Some clients go by the one, and some by the other.
        if name
            .zip(kind.as_deref())
            .is_some_and(|(name, kind)| name != kind)
        {
            return Err(Malformed("an event's name differs from its type"));
        }
        let index = || number(event, "index").ok_or(Malformed("a block's event has no index"));
        let part = |key| member(event, key).ok_or(Malformed("an event lacks its content"));
        match name.or(kind.as_deref()).unwrap_or_default() {
            "message_start" if self.blocks.is_empty() => {
                self.read_message(part("message")?, found)?;
            }
            "content_block_start" if index()? == self.blocks.len() => {
                self.read_block(part("content_block")?, found);
            }
            "message_start" | "content_block_start" => {
                return Err(Malformed("its blocks are out of order"));
            }
            "content_block_delta" => {
                found.calls.extend(self.call_at(index()?));
                self.read_delta(index()?, part("delta")?, found)?;
            }
            "content_block_stop" => {
                found.calls.extend(self.call_at(index()?));
                found.add(Finding::End(format!("{}/", index()?)));
            }
            "message_delta" => self.finish_reason = finish_reason(part("delta")?),
            "message_stop" => found.is_last = true,
            "error" => (self.finish_reason, found.is_last) = (Some("error"), true),
            unknown => {
                if let Some(delta) =
                    member(event, "delta").or(unknown.ends_with("delta").then_some(event))
                {
                    found.sweep_delta(
                        delta,
                        &format!("{unknown}/{}/", index().unwrap_or_default()),
                    );
                }
            }
        }
        self.has_unnamed_frame |= name.is_none() && !found.calls.is_empty();
        Ok(())
    }

    fn may_stop(&self, _: bool) -> bool {
        false
    }

    fn summary(&mut self) -> Summary {
        let blocks = self.blocks.iter().flatten();
        let (calls, hosted): (Vec<_>, Vec<_>) = blocks.partition(|block| block.call.is_some());
        Summary {
            finish_reasons: [(0, self.finish_reason.unwrap_or("stop"))].into(),
            calls: calls
                .into_iter()
                .map(|block| block.client_call(self.has_unnamed_frame))
                .collect(),
            hosted: hosted
                .into_iter()
                .flat_map(ToolBlock::hosted_events)
                .collect(),
            ..Summary::default()
        }
    }

    fn can_carry(&self, _: usize, _: &[Json]) -> bool {
        true
    }

    fn write_reply(&self, reply: JsonRef<'_>, fates: &[Fate]) -> String {
        write::message(reply, fates)
    }

    fn write_events(&self, events: Vec<Event>, fates: &[Fate]) -> Vec<Frame> {
        write::events(events, fates)
    }
}
