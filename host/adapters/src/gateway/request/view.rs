//! A request as the `messages` of `pre_model_call`, and a rewrite of those read back.
//!
//! A message has `role` and `content`, and where they apply `tool_calls`, `tool_call_id`,
//! `attachments` and `other`. The first also has `request`, with the request's settings. They are not
//! a message of their own, so that guards neither count them as a turn nor trust them as a prompt.

use hookcell::{Json, JsonRef};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::content::{Content, fitted};
use crate::models::call::Call;
use crate::models::request::{Kind, Part, Slot};

/// A slot, with the number of its part and its number in that part.
type Placed<'a> = ((usize, usize), &'a Slot);

pub struct View<'a> {
    parts: &'a [Part],
    messages: Vec<Message<'a>>,
}

#[derive(Default)]
struct Message<'a> {
    role: &'a str,
    tool_call_id: Option<&'a str>,
    content: Vec<Placed<'a>>,
    /// Each with the slot of its arguments.
    tool_calls: Vec<(&'a Call, Option<Placed<'a>>)>,
    attachments: Vec<Placed<'a>>,
    other: Vec<Placed<'a>>,
    request: Vec<Placed<'a>>,
}

impl<'a> View<'a> {
    pub fn of(parts: &'a [Part]) -> Self {
        let (mut messages, mut settings) = (Vec::<Message<'_>>::new(), Vec::new());
        let mut open = None;
        for (number, part) in parts.iter().enumerate() {
            let slots = part.slots.iter().enumerate();
            let slots = slots.map(|(index, slot)| ((number, index), slot));
            if let Kind::Setting = part.kind {
                settings.extend(slots);
                continue;
            }
            // A result is a message of its own, also where the API has it as a block.
            let is_result = matches!(part.kind, Kind::Result { .. });
            if is_result || open != Some(part.message) {
                messages.push(Message::new(part.role));
            }
            open = (!is_result).then_some(part.message);
            messages.last_mut().expect("one was added").add(part, slots);
        }
        if messages.is_empty() {
            messages.push(Message::new("system"));
        }
        messages[0].request = settings;
        Self { parts, messages }
    }

    /// The values that `target` gives the slots of each part. `None` if it has another shape.
    pub fn read(&self, target: &Json) -> Option<Vec<Vec<Json>>> {
        let values = |part: &Part| Vec::from_iter(part.slots.iter().map(|it| it.value().to_json()));
        let mut values = Vec::from_iter(self.parts.iter().map(values));
        let mut set = |slots: &[Placed<'_>], new: Vec<Json>| {
            for (((part, slot), _), value) in slots.iter().zip(new) {
                values[*part][*slot] = value;
            }
        };
        let rewritten = target.view().items();
        (rewritten.len() == self.messages.len()).then_some(())?;
        for (message, new) in self.messages.iter().zip(rewritten) {
            message.read(new, &mut set)?;
        }
        Some(values)
    }
}

fn slots<'a>(placed: &[Placed<'a>]) -> Vec<&'a Slot> {
    placed.iter().map(|(_, slot)| *slot).collect()
}

impl<'a> Message<'a> {
    fn new(role: &'a str) -> Self {
        Self {
            role,
            ..Self::default()
        }
    }

    fn add(&mut self, part: &'a Part, slots: impl Iterator<Item = Placed<'a>>) {
        let (body, other): (Vec<_>, Vec<_>) = slots.partition(|(_, slot)| slot.is_body);
        self.other.extend(other);
        match &part.kind {
            Kind::Call(call) => self.tool_calls.push((call, body.first().copied())),
            Kind::Attachment => self.attachments.extend(body),
            _ => self.content.extend(body),
        }
        if let Kind::Result { id, .. } = &part.kind {
            self.tool_call_id = Some(id);
        }
    }

    fn lists(&self) -> impl Iterator<Item = (&'static str, &[Placed<'a>])> {
        let lists = [
            ("attachments", &self.attachments[..]),
            ("other", &self.other),
            ("request", &self.request),
        ];
        lists.into_iter().filter(|(_, list)| !list.is_empty())
    }

    fn read(&self, new: JsonRef<'_>, set: &mut impl FnMut(&[Placed<'_>], Vec<Json>)) -> Option<()> {
        (new.get("role")?.as_str()? == self.role).then_some(())?;
        let content = new.get("content")?;
        if !(self.content.is_empty() && content.is_null()) {
            let shown = Content::from_iter(slots(&self.content));
            set(&self.content, shown.share_out(content)?);
        }
        for (key, list) in self.lists() {
            set(list, fitted(&slots(list), new.get(key)?)?);
        }
        let calls = Vec::from_iter(new.get("tool_calls").into_iter().flat_map(JsonRef::items));
        (calls.len() == self.tool_calls.len()).then_some(())?;
        for ((_, arguments), call) in self.tool_calls.iter().zip(calls) {
            if let Some(arguments) = arguments {
                let new = call.get("args").filter(|new| arguments.1.fits(*new))?;
                set(&[*arguments], vec![new.to_json()]);
            }
        }
        Some(())
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.messages.serialize(serializer)
    }
}

#[derive(serde::Serialize)]
struct ShownCall<'a> {
    id: &'a str,
    name: &'a str,
    args: JsonRef<'a>,
}

impl Serialize for Message<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("role", self.role)?;
        map.serialize_entry("content", &Content::from_iter(slots(&self.content)))?;
        if !self.tool_calls.is_empty() {
            let none = Json::empty_object();
            let calls = self.tool_calls.iter().map(|(call, arguments)| ShownCall {
                id: &call.id,
                name: &call.name,
                args: arguments.map_or(none.view(), |(_, slot)| slot.value()),
            });
            map.serialize_entry("tool_calls", &Vec::from_iter(calls))?;
        }
        if let Some(id) = self.tool_call_id {
            map.serialize_entry("tool_call_id", id)?;
        }
        for (key, list) in self.lists() {
            let values = list.iter().map(|(_, slot)| slot.value());
            map.serialize_entry(key, &Vec::from_iter(values))?;
        }
        map.end()
    }
}
