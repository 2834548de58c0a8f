//! Reads a response, or its events.

mod calls;
mod write;

use std::collections::BTreeMap;

use hookcell::{Json, JsonRef};

use self::calls::Calls;
use super::items::read_item;
use crate::models::call::ToolEvent;
use crate::models::fields::{member, text};
use crate::models::reply::{
    Arrival, Dropped, Event, Fate, Finding, Format, Found, Malformed, Summary, items, kind, number,
};
use crate::sse::Frame;

/// The members of a response that repeat the request or describe its handling. The model wrote none.
#[rustfmt::skip]
const ECHOES: &[&str] = &[
    "instructions", "tools", "tool_choice", "text", "reasoning", "prompt", "metadata", "user",
    "safety_identifier", "truncation", "image", "prompt_cache_key", "prompt_cache_options",
    "prompt_cache_retention", "access_programs", "moderation", "billing",
];

/// A kind of text that comes in deltas, and again in done events and in its item.
struct Text {
    /// Its events are `response.<stem>.delta` and `response.<stem>.done`.
    stem: &'static str,
    /// The `type` of its part in an item.
    part: &'static str,
    /// The member that has all of it.
    key: &'static str,
    kind: &'static str,
}

const TRANSCRIPT: &str = "audio.transcript";

#[rustfmt::skip]
const TEXTS: &[Text] = &[
    Text { stem: "output_text", part: "output_text", key: "text", kind: kind::TEXT },
    Text { stem: "refusal", part: "refusal", key: "refusal", kind: kind::REFUSAL },
    Text { stem: "reasoning_text", part: "reasoning_text", key: "text", kind: kind::THINKING },
    Text { stem: "reasoning_summary_text", part: "summary_text", key: "text", kind: kind::THINKING },
    Text { stem: TRANSCRIPT, part: "output_audio", key: "transcript", kind: kind::TRANSCRIPT },
];

/// One reply of Responses.
#[derive(Default)]
pub struct Reply {
    calls: Calls,
    /// The calls and results of each item that is not for the client to run, by its position.
    hosted: BTreeMap<usize, Vec<ToolEvent>>,
    /// How many items are done. It is the position of an event that names none.
    done: usize,
    finish_reason: Option<&'static str>,
    stored_ids: Vec<String>,
}

fn part_name(position: usize, stem: &str, index: usize) -> String {
    format!("{position}/{stem}/{index}/")
}

/// Reads an item of `content` or `summary`.
fn read_part<'a>(
    part: JsonRef<'a>,
    (position, index): (usize, usize),
    arrival: Arrival,
    found: &mut Found<'a>,
) {
    let kind = text(part, "type").unwrap_or_default();
    if let Some(known) = TEXTS.iter().find(|known| known.part == kind) {
        let name = part_name(position, known.stem, index);
        found.text((part, known.key), &name, known.kind, arrival);
        found.logprobs((part, "logprobs"), &name, arrival);
    }
}

impl Reply {
    fn read_response<'a>(
        &mut self,
        response: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        (ECHOES.iter().filter_map(|key| response.get(key))).for_each(|echo| found.claim(echo));
        self.stored_ids.clear();
        let is_stored = response.get("store").and_then(JsonRef::as_bool) != Some(false);
        self.stored_ids
            .extend(text(response, "id").filter(|_| is_stored));
        for (position, item) in items(response, "output")?.enumerate() {
            self.read_output(item, position, calls::Place::Response, found);
            if !self.stored_ids.is_empty() {
                self.stored_ids.extend(text(item, "id"));
            }
        }
        self.finish_reason = finish_reason(response).or(self.finish_reason);
        Ok(())
    }

    fn read_output<'a>(
        &mut self,
        item: JsonRef<'a>,
        position: usize,
        place: calls::Place,
        found: &mut Found<'a>,
    ) {
        if calls::is_for_client(item) {
            return self.calls.read_item(item, position, place, found);
        }
        let arrival = match place {
            calls::Place::Added => Arrival::Piece,
            calls::Place::Done | calls::Place::Response => Arrival::Copy,
        };
        for key in ["summary", "content"] {
            for (index, part) in item
                .get(key)
                .into_iter()
                .flat_map(JsonRef::items)
                .enumerate()
            {
                read_part(part, (position, index), arrival, found);
            }
        }
        if let Some(events) = read_item(item) {
            found.is_kept = true;
            self.hosted.insert(position, events);
        }
    }

    /// Reads an event of the type `response.<stem>.<stage>` that has neither a response nor an item.
    fn read_progress<'a>(
        &mut self,
        event: JsonRef<'a>,
        (stem, stage): (&str, &str),
        position: usize,
        found: &mut Found<'a>,
    ) {
        let index = ["content_index", "summary_index", "command_index"]
            .iter()
            .find_map(|key| number(event, key));
        let index = index.unwrap_or_default();
        let is_hosted = self.hosted.contains_key(&position);
        if !is_hosted
            && self
                .calls
                .read_progress(event, (stem, stage), (position, index), found)
        {
            return;
        }
        let name = part_name(position, stem, index);
        let (key, arrival) = match stage {
            "delta" | "added" => (Some("delta"), Arrival::Piece),
            _ => (None, Arrival::Copy),
        };
        if let Some(known) = TEXTS.iter().find(|known| known.stem == stem) {
            found.text(
                (event, key.unwrap_or(known.key)),
                &name,
                known.kind,
                arrival,
            );
            found.logprobs((event, "logprobs"), &name, arrival);
        } else if stem == "audio" {
            found.dependent((event, "delta"), &part_name(position, TRANSCRIPT, index));
        } else if let Some(part) = member(event, "part") {
            read_part(part, (position, index), arrival, found);
        }
        if stage == "delta" || member(event, "delta").is_some() {
            found.sweep_delta(event, &name);
        } else if stage == "done" {
            found.add(Finding::End(name));
        }
    }
}

/// In the words that interceptors get for every API. `None` if the response ended as usual.
pub fn finish_reason(response: JsonRef<'_>) -> Option<&'static str> {
    let reason = member(response, "incomplete_details").and_then(|it| text(it, "reason"));
    match (text(response, "status")?.as_str(), reason.as_deref()) {
        ("failed", _) => Some("error"),
        ("incomplete", Some("content_filter")) => Some("content_filter"),
        ("incomplete", _) => Some("length"),
        _ => None,
    }
}

impl Format for Reply {
    fn read_reply<'a>(
        &mut self,
        reply: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        self.read_response(reply, found)
    }

    fn read_event<'a>(
        &mut self,
        name: Option<&str>,
        event: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed> {
        let kind = text(event, "type");
        let kind = kind.as_deref().or(name).unwrap_or_default();
        let kind = kind.strip_prefix("response.").unwrap_or(kind);
        let (stem, stage) = kind.rsplit_once('.').unwrap_or(("", kind));
        let position = number(event, "output_index").unwrap_or(self.done);
        match (member(event, "response"), member(event, "item")) {
            (Some(_), Some(_)) => {
                return Err(Malformed("an event has both a response and an item"));
            }
            (Some(response), None) => self.read_response(response, found)?,
            (None, Some(item)) if stage == "added" => {
                self.read_output(item, position, calls::Place::Added, found)
            }
            (None, Some(item)) => {
                self.read_output(item, position, calls::Place::Done, found);
                found.add(Finding::End(format!("{position}/")));
                self.done += 1;
            }
            (None, None) => self.read_progress(event, (stem, stage), position, found),
        }
        // An `error` may be followed by `response.failed`, or be the last event.
        if kind == "error" || member(event, "error").is_some() {
            self.finish_reason = Some("error");
        }
        found.is_last = matches!(kind, "completed" | "incomplete" | "failed");
        Ok(())
    }

    fn may_stop(&self, _: bool) -> bool {
        self.finish_reason == Some("error")
    }

    fn summary(&mut self) -> Summary {
        let calls = self.calls.whole();
        let otherwise = if calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        };
        Summary {
            finish_reasons: [(0, self.finish_reason.unwrap_or(otherwise))].into(),
            calls,
            hosted: std::mem::take(&mut self.hosted)
                .into_values()
                .flatten()
                .collect(),
            stored_ids: std::mem::take(&mut self.stored_ids),
        }
    }

    fn can_carry(&self, call: usize, arguments: &[Json]) -> bool {
        (self.calls.item(call)).is_some_and(|item| calls::with_arguments(item, arguments).is_some())
    }

    fn write_reply(&self, reply: JsonRef<'_>, fates: &[Fate]) -> String {
        write::response(reply, fates)
    }

    fn write_events(&self, events: Vec<Event>, fates: &[Fate]) -> Vec<Frame> {
        write::events(events, fates)
    }

    fn dropped(&self, call: usize, fate: &Fate) -> Option<Dropped> {
        write::dropped(self.calls.item(call)?, fate)
    }
}
