//! Writes a message whose calls were rewritten or denied.
//!
//! The notices of dropped calls make one text block before the first call, since the API wants a
//! message's calls at its end when it comes back as history.

use std::collections::HashMap;

use hookcell::{Json, JsonRef};

use super::TOOL_USE;
use crate::models::fields::text;
use crate::models::reply::{Event, Fate, Object, list, number, stand_in};
use crate::sse::Frame;

pub fn message(message: JsonRef<'_>, fates: &[Fate]) -> String {
    Writer::new(fates).message(message).to_string()
}

pub fn events(events: Vec<Event>, fates: &[Fate]) -> Vec<Frame> {
    let mut writer = Writer::new(fates);
    events.into_iter().for_each(|event| writer.event(event));
    writer.frames
}

struct Writer<'a> {
    fates: &'a [Fate],
    /// The text for the dropped calls, until it is written.
    notice: Option<String>,
    /// The new index of each block that was written.
    indexes: HashMap<usize, usize>,
    next_index: Option<usize>,
    frames: Vec<Frame>,
}

impl<'a> Writer<'a> {
    fn new(fates: &'a [Fate]) -> Self {
        let as_text = fates.iter().filter(|fate| !fate.is_refusal());
        let notices = Vec::from_iter(as_text.filter_map(Fate::notice));
        Self {
            fates,
            notice: (!notices.is_empty()).then(|| notices.join("\n\n")),
            indexes: HashMap::new(),
            next_index: None,
            frames: Vec::new(),
        }
    }

    fn message(&mut self, message: JsonRef<'_>) -> Object {
        let (mut fates, mut blocks) = (self.fates.iter(), Vec::new());
        let content = message.get("content").into_iter().flat_map(JsonRef::items);
        for (index, block) in content.enumerate() {
            let is_call = text(block, "type").is_some_and(|kind| kind == TOOL_USE);
            let fate = if is_call { fates.next() } else { None };
            blocks.extend(self.notice.take_if(|_| is_call).as_deref().map(text_block));
            self.indexes.insert(index, blocks.len());
            blocks.extend(match fate {
                None | Some(Fate::Pass) => Some(Object::of(block)),
                Some(fate) => changed(block, fate).map(|(block, input)| block.set("input", input)),
            });
        }
        self.next_index = Some(blocks.len());
        self.with_stop_reason(message).set("content", list(blocks))
    }

    /// A client that is told of calls and finds none may wait for them.
    fn with_stop_reason(&self, object: JsonRef<'_>) -> Object {
        let has_no_call = self.fates.iter().all(|fate| fate.notice().is_some());
        match has_no_call && text(object, "stop_reason").is_some_and(|reason| reason == TOOL_USE) {
            true => Object::of(object).string("stop_reason", "end_turn"),
            false => Object::of(object),
        }
    }

    fn event(&mut self, Event { frame, data, calls }: Event) {
        let Some(event) = data.as_ref().map(Json::view) else {
            return self.frames.push(frame);
        };
        let kind = frame
            .event()
            .map(str::to_owned)
            .or_else(|| text(event, "type"));
        let fates = self.fates;
        let fate = calls.first().map(|call| &fates[*call]);
        let (index, object) = (number(event, "index"), Object::of(event));
        let written = match (kind.as_deref().unwrap_or_default(), index) {
            ("message_start", _) => {
                (event.get("message")).map(|old| object.set("message", self.message(old)))
            }
            ("message_delta", _) => {
                (event.get("delta")).map(|old| object.set("delta", self.with_stop_reason(old)))
            }
            ("content_block_start", Some(index)) => self.start(event, index, fate),
            _ if fate.is_some_and(|fate| !fate.is_pass()) => None,
            (_, Some(index)) => {
                Some(object.set("index", self.indexes.get(&index).unwrap_or(&index)))
            }
            (_, None) => return self.frames.push(frame),
        };
        (self.frames).extend(written.map(|event| frame.with_data(&event.to_string())));
    }

    /// The start of a block that stays. Any other is written whole here.
    fn start(
        &mut self,
        event: JsonRef<'_>,
        old_index: usize,
        fate: Option<&Fate>,
    ) -> Option<Object> {
        self.next_index.get_or_insert(old_index);
        if let Some(notice) = self.notice.take_if(|_| fate.is_some()) {
            let delta = Object::typed("text_delta").string("text", &notice);
            self.whole_block(text_block(""), delta);
        }
        let Some(fate) = fate.filter(|fate| !fate.is_pass()) else {
            let index = self.take_index();
            self.indexes.insert(old_index, index);
            return Some(Object::of(event).set("index", index));
        };
        let (block, input) = changed(event.get("content_block")?, fate)?;
        let delta = Object::typed("input_json_delta").string("partial_json", &input);
        self.whole_block(block.set("input", "{}"), delta);
        None
    }

    fn take_index(&mut self) -> usize {
        let next = self.next_index.get_or_insert_default();
        std::mem::replace(next, *next + 1)
    }

    fn whole_block(&mut self, block: Object, delta: Object) {
        let index = self.take_index();
        let events = [
            ("content_block_start", Some(("content_block", block))),
            ("content_block_delta", Some(("delta", delta))),
            ("content_block_stop", None),
        ];
        for (kind, content) in events {
            let mut event = Object::typed(kind).set("index", index);
            if let Some((key, value)) = content {
                event = event.set(key, value);
            }
            self.frames.push(Frame::new(Some(kind), &event.to_string()));
        }
    }
}

fn text_block(text: &str) -> Object {
    Object::typed("text").string("text", text)
}

/// The block and the input of a call that goes on in another form.
fn changed(block: JsonRef<'_>, fate: &Fate) -> Option<(Object, String)> {
    let block = Object::of(block);
    match fate {
        Fate::Rewrite(arguments) => Some((block, arguments[0].to_string())),
        Fate::StandIn(notice) => {
            let block = block.string("name", stand_in::NAME).without("toolset_name");
            Some((block, stand_in::arguments(notice)))
        }
        Fate::Pass | Fate::Drop(_) | Fate::Refuse(_) => None,
    }
}
