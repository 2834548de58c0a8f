//! Writes a response whose calls were rewritten or denied.
//!
//! Each such call is replaced by exactly one item. So positions hold, and a reasoning item keeps an
//! item after it, without which the API refuses the history.

use std::collections::{HashMap, HashSet};

use hookcell::{Json, JsonRef};

use super::calls::{is_for_client, with_arguments};
use crate::models::call::call_id;
use crate::models::fields::{member, text};
use crate::models::reply::{Dropped, Event, Fate, Object, list, number, stand_in};
use crate::sse::Frame;

const UNWRITABLE: &str = "Hookcell blocked a call that it could not rewrite.";

/// The new item of each call that does not pass, by the call's number.
type Replacements = HashMap<usize, Json>;

pub fn response(response: JsonRef<'_>, fates: &[Fate]) -> String {
    let replacements = replacements(calls_in(response).enumerate().collect(), fates);
    with_output(response, &mut (0..fates.len()), &replacements).to_string()
}

pub fn events(events: Vec<Event>, fates: &[Fate]) -> Vec<Frame> {
    let mut last_copies = HashMap::new();
    for event in &events {
        let Some(data) = event.data.as_ref().map(Json::view) else {
            continue;
        };
        let items = member(data, "response")
            .into_iter()
            .flat_map(calls_in)
            .chain(member(data, "item"));
        let is_added = text(data, "type").is_some_and(|kind| kind.ends_with(".added"));
        for (call, item) in event.calls.iter().zip(items) {
            if !is_added || !last_copies.contains_key(call) {
                last_copies.insert(*call, item);
            }
        }
    }
    let mut writer = Writer {
        replacements: replacements(last_copies, fates),
        sequence: (events.iter())
            .find_map(|event| number(event.data.as_ref()?.view(), "sequence_number")),
        written: HashSet::new(),
        frames: Vec::new(),
    };
    events.into_iter().for_each(|event| writer.event(event));
    writer.frames
}

pub fn dropped(item: JsonRef<'_>, fate: &Fate) -> Option<Dropped> {
    let notice = fate.notice()?;
    Some(Dropped {
        notice_id: id_with("msg", item),
        notice: message(item, notice_part(notice, fate.is_refusal())).to_string(),
        answer: answer(item, notice).map(|answer| answer.to_string()),
    })
}

/// The item that tells the upstream why a call was not run. A computer's has no form for that.
fn answer(item: JsonRef<'_>, message: &str) -> Option<Object> {
    let (kind, id) = (text(item, "type")?, call_id(item)?);
    let answer = Object::typed(&format!("{kind}_output")).string("call_id", &id);
    Some(match kind.as_str() {
        "function_call" | "custom_tool_call" | "local_shell_call" => {
            answer.string("output", message)
        }
        "apply_patch_call" => answer.string("status", "failed").string("output", message),
        "shell_call" => {
            let streams = Object::default()
                .string("stdout", "")
                .string("stderr", message);
            let outcome = Object::typed("exit").set("exit_code", 1);
            answer.set("output", list([streams.set("outcome", outcome)]))
        }
        "mcp_approval_request" => Object::typed("mcp_approval_response")
            .string("approval_request_id", &id)
            .set("approve", false)
            .string("reason", message),
        _ => return None,
    })
}

fn output(response: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    response.get("output").into_iter().flat_map(JsonRef::items)
}

fn calls_in(response: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    output(response).filter(|item| is_for_client(*item))
}

fn with_output(
    response: JsonRef<'_>,
    numbers: &mut dyn Iterator<Item = usize>,
    replacements: &Replacements,
) -> Object {
    let items = output(response).map(|item| {
        let number = if is_for_client(item) {
            numbers.next()
        } else {
            None
        };
        number
            .and_then(|number| replacements.get(&number))
            .map_or(item, Json::view)
            .to_string()
    });
    Object::of(response).set("output", list(items))
}

fn replacements(items: HashMap<usize, JsonRef<'_>>, fates: &[Fate]) -> Replacements {
    let nothing = Json::empty_object();
    let replace = |(number, fate): (usize, &Fate)| {
        let item = items.get(&number).copied().unwrap_or(nothing.view());
        let unwritable = || message(item, notice_part(UNWRITABLE, false));
        let written = match fate {
            Fate::Pass => return None,
            Fate::Rewrite(arguments) => with_arguments(item, arguments).unwrap_or_else(unwritable),
            Fate::StandIn(notice) => stand_in_for(item, notice),
            Fate::Drop(notice) | Fate::Refuse(notice) => {
                message(item, notice_part(notice, fate.is_refusal()))
            }
        };
        let parsed = Json::parse_lossy(written.to_string())
            .or_else(|_| Json::parse(unwritable().to_string()));
        Some((number, parsed.expect("a message is JSON")))
    };
    fates.iter().enumerate().filter_map(replace).collect()
}

/// The item's id with another prefix, since the API checks that against the item's type.
fn id_with(prefix: &str, item: JsonRef<'_>) -> String {
    let id = text(item, "id")
        .or_else(|| call_id(item))
        .unwrap_or_default();
    format!(
        "{prefix}_{}",
        id.split_once('_').map_or(&*id, |(_, rest)| rest)
    )
}

fn notice_part(text: &str, is_refusal: bool) -> Object {
    if is_refusal {
        return Object::typed("refusal").string("refusal", text);
    }
    Object::typed("output_text")
        .string("text", text)
        .set("annotations", "[]")
}

fn message(item: JsonRef<'_>, part: Object) -> Object {
    Object::typed("message")
        .string("id", &id_with("msg", item))
        .string("status", "completed")
        .string("role", "assistant")
        .set("content", list([part]))
}

fn stand_in_for(item: JsonRef<'_>, notice: &str) -> Object {
    let (kind, prefix, key, arguments) = match text(item, "type").as_deref() {
        Some("custom_tool_call") => ("custom_tool_call", "ctc", "input", notice.to_owned()),
        _ => (
            "function_call",
            "fc",
            "arguments",
            stand_in::arguments(notice),
        ),
    };
    Object::typed(kind)
        .string("id", &id_with(prefix, item))
        .string("status", "completed")
        .string("call_id", &call_id(item).unwrap_or_default())
        .string("name", stand_in::NAME)
        .string(key, &arguments)
}

struct Writer {
    replacements: Replacements,
    /// The next `sequence_number`, if the upstream gives them.
    sequence: Option<usize>,
    /// The calls whose replacements have had their events.
    written: HashSet<usize>,
    frames: Vec<Frame>,
}

impl Writer {
    fn event(&mut self, Event { frame, data, calls }: Event) {
        let Some(data) = data.as_ref().map(Json::view) else {
            return self.frames.push(frame);
        };
        let mut event = Object::of(data);
        let replaced = calls
            .iter()
            .copied()
            .find(|call| self.replacements.contains_key(call));
        match (replaced, member(data, "response")) {
            (None, _) => {}
            (Some(_), Some(response)) => {
                let response = with_output(response, &mut calls.into_iter(), &self.replacements);
                event = event.set("response", response);
            }
            (Some(call), None) => {
                if self.written.insert(call) {
                    let item = self.replacements[&call].clone();
                    self.whole_item(
                        item.view(),
                        number(data, "output_index").unwrap_or_default(),
                    );
                }
                return;
            }
        }
        let event = self.numbered(event);
        self.frames.push(frame.with_data(&event));
    }

    fn numbered(&mut self, event: Object) -> String {
        let Some(sequence) = self.sequence else {
            return event.to_string();
        };
        self.sequence = Some(sequence.saturating_add(1));
        event.set("sequence_number", sequence).to_string()
    }

    /// Writes the events with which the API would have streamed `item`.
    fn whole_item(&mut self, item: JsonRef<'_>, position: usize) {
        let of_item = Object::default().set("output_index", position);
        let inside = of_item
            .clone()
            .string("item_id", &text(item, "id").unwrap_or_default());
        let (empty, progress) = progress(item, &inside);
        let added = ("output_item.added", of_item.clone().set("item", empty));
        let done = ("output_item.done", of_item.set("item", item));
        for (name, event) in [added].into_iter().chain(progress).chain([done]) {
            let name = format!("response.{name}");
            let event = self.numbered(event.string("type", &name));
            self.frames.push(Frame::new(Some(&name), &event));
        }
    }
}

/// The item as it is added, and the events that fill it. `event` has the members that name the item.
fn progress(item: JsonRef<'_>, event: &Object) -> (Object, Vec<(&'static str, Object)>) {
    let begun = Object::of(item).string("status", "in_progress");
    let (key, delta, done) = match text(item, "type").as_deref() {
        Some("function_call") => (
            "arguments",
            "function_call_arguments.delta",
            "function_call_arguments.done",
        ),
        Some("custom_tool_call") => (
            "input",
            "custom_tool_call_input.delta",
            "custom_tool_call_input.done",
        ),
        Some("message") => {
            let part = item.get("content").and_then(|content| content.item(0));
            let refusal = part.and_then(|part| text(part, "refusal"));
            let is_refusal = refusal.is_some();
            let notice = refusal.or_else(|| text(part?, "text")).unwrap_or_default();
            let of_part = || event.clone().set("content_index", 0);
            let with_part = |text| of_part().set("part", notice_part(text, is_refusal));
            let with_notice = |key| of_part().string(key, &notice);
            let of_text = |key| with_notice(key).set("logprobs", "[]");
            let [delta, done] = match is_refusal {
                true => [
                    ("refusal.delta", with_notice("delta")),
                    ("refusal.done", with_notice("refusal")),
                ],
                false => [
                    ("output_text.delta", of_text("delta")),
                    ("output_text.done", of_text("text")),
                ],
            };
            let events = vec![
                ("content_part.added", with_part("")),
                delta,
                done,
                ("content_part.done", with_part(&notice)),
            ];
            return (begun.set("content", "[]"), events);
        }
        _ => return (begun, Vec::new()),
    };
    let arguments = text(item, key).unwrap_or_default();
    let events = vec![
        (delta, event.clone().string("delta", &arguments)),
        (done, event.clone().string(key, &arguments)),
    ];
    (begun.string(key, ""), events)
}
