//! Writes a chat completion whose calls were rewritten or denied.

use std::collections::{HashMap, HashSet};

use hookcell::{JsonKind, JsonRef};

use super::{Reply, body_key, choice_index, finish_reason};
use crate::models::fields::{member, text};
use crate::models::reply::{Event, Fate, Object, list, stand_in};
use crate::sse::Frame;

pub fn reply(read: &Reply, reply: JsonRef<'_>, fates: &[Fate]) -> String {
    let mut writer = Writer::new(read, fates, false);
    writer.completion(reply, &mut (0..fates.len()), |_| true)
}

pub fn chunks(read: &Reply, events: Vec<Event>, fates: &[Fate]) -> Vec<Frame> {
    // A choice's notices go in the chunk with its finish reason, or else in its last.
    let mut endings = HashMap::new();
    for (at, event) in events.iter().enumerate() {
        for (index, choice) in event
            .data
            .iter()
            .flat_map(|data| choices(data.view(), true))
        {
            let ending = endings.entry(index).or_insert((false, at));
            *ending = (finish_reason(choice).is_some(), at).max(*ending);
        }
    }
    let mut writer = Writer::new(read, fates, true);
    let write = |(at, event): (usize, Event)| {
        let Some(chunk) = event.data else {
            return event.frame;
        };
        let is_ending = |index| endings[&index].1 == at;
        let chunk = writer.completion(chunk.view(), &mut event.calls.into_iter(), is_ending);
        event.frame.with_data(&chunk)
    };
    events.into_iter().enumerate().map(write).collect()
}

fn choices(reply: JsonRef<'_>, is_chunk: bool) -> impl Iterator<Item = (usize, JsonRef<'_>)> {
    let choices = reply.get("choices").into_iter().flat_map(JsonRef::items);
    (choices.enumerate()).map(move |(at, choice)| (choice_index(choice, at, is_chunk), choice))
}

/// What becomes of one choice's calls.
#[derive(Default)]
struct Plan<'a> {
    is_changed: bool,
    kept: usize,
    notices: Vec<&'a str>,
    is_refusal: bool,
}

struct Writer<'a> {
    read: &'a Reply,
    fates: &'a [Fate],
    is_chunk: bool,
    plans: HashMap<usize, Plan<'a>>,
    /// Each call's index among those that its choice keeps. Clients allow no gaps.
    indexes: Vec<usize>,
    /// The calls that have been written whole.
    written: HashSet<usize>,
}

impl<'a> Writer<'a> {
    fn new(read: &'a Reply, fates: &'a [Fate], is_chunk: bool) -> Self {
        let (mut plans, mut indexes) = (HashMap::<usize, Plan<'a>>::new(), Vec::new());
        for (call, fate) in read.calls.iter().zip(fates) {
            let plan = plans.entry(call.choice).or_default();
            indexes.push(plan.kept);
            plan.is_changed |= !fate.is_pass();
            plan.kept += usize::from(fate.notice().is_none());
            plan.notices.extend(fate.notice());
            plan.is_refusal |= fate.is_refusal();
        }
        Self {
            read,
            fates,
            is_chunk,
            plans,
            indexes,
            written: HashSet::new(),
        }
    }

    /// `numbers` gives the call of each fragment, in the order of reading.
    fn completion(
        &mut self,
        reply: JsonRef<'_>,
        numbers: &mut dyn Iterator<Item = usize>,
        is_ending: impl Fn(usize) -> bool,
    ) -> String {
        let written = choices(reply, self.is_chunk)
            .map(|(index, choice)| self.choice(index, choice, numbers, is_ending(index)));
        match Vec::from_iter(written) {
            written if written.is_empty() => reply.text().to_owned(),
            written => Object::of(reply).set("choices", list(written)).to_string(),
        }
    }

    fn choice(
        &mut self,
        index: usize,
        choice: JsonRef<'_>,
        numbers: &mut dyn Iterator<Item = usize>,
        is_ending: bool,
    ) -> Object {
        let key = body_key(self.is_chunk);
        let old = member(choice, key);
        let mut body = old
            .map(|old| self.with_calls(old, numbers))
            .unwrap_or_default();
        let mut written = Object::of(choice);
        let Some(plan) = self.plans.get(&index).filter(|plan| plan.is_changed) else {
            return written;
        };
        if is_ending && plan.is_refusal {
            let earlier = old.and_then(|old| text(old, "refusal")).unwrap_or_default();
            body = body.string("refusal", &(earlier + &plan.notices.join("\n\n")));
        } else if is_ending && !plan.notices.is_empty() {
            let gap = if self.read.choices[&index].has_content {
                "\n\n"
            } else {
                ""
            };
            let content = old.and_then(|old| member(old, "content"));
            body = with_more_content(
                body,
                content,
                &format!("{gap}{}", plan.notices.join("\n\n")),
            );
        }
        if plan.kept == 0 && finish_reason(choice) == Some("tool_calls") {
            written = written.string("finish_reason", "stop");
        }
        // Some servers list the tokens of calls too.
        if member(choice, "logprobs").is_some() {
            written = written.set("logprobs", "null");
        }
        written.set(key, body)
    }

    fn with_calls(&mut self, old: JsonRef<'_>, numbers: &mut dyn Iterator<Item = usize>) -> Object {
        let mut body = Object::of(old)
            .without("tool_calls")
            .without("function_call");
        let listed = old.get("tool_calls").into_iter().flat_map(JsonRef::items);
        let kept = listed.filter_map(|listed| self.listed(listed, numbers.next()?));
        let kept = Vec::from_iter(kept);
        if !kept.is_empty() {
            body = body.set("tool_calls", list(kept));
        }
        let legacy = member(old, "function_call");
        match legacy.and_then(|inner| self.inner(Some(inner), numbers.next()?)) {
            Some(inner) => body.set("function_call", inner),
            None => body,
        }
    }

    /// An item of `tool_calls`. `None` if it is left out.
    fn listed(&mut self, old: JsonRef<'_>, number: usize) -> Option<Object> {
        let call = &self.read.calls[number];
        let mut listed = Object::of(old);
        if !self.fates[number].is_pass() {
            let key = if call.is_custom { "custom" } else { "function" };
            let inner = self.inner(member(old, key), number)?;
            listed = listed
                .string("id", &call.id)
                .string("type", key)
                .set(key, inner);
        }
        Some(match self.is_chunk {
            true => listed.set("index", self.indexes[number]),
            false => listed,
        })
    }

    /// The object with the name and arguments. A changed call comes whole in its first fragment.
    fn inner(&mut self, old: Option<JsonRef<'_>>, number: usize) -> Option<Object> {
        let (call, inner) = (
            &self.read.calls[number],
            old.map(Object::of).unwrap_or_default(),
        );
        let (name, arguments) = match &self.fates[number] {
            Fate::Pass => return Some(inner),
            Fate::Drop(_) | Fate::Refuse(_) => return None,
            Fate::StandIn(notice) if call.is_custom => (stand_in::NAME, notice.clone()),
            Fate::StandIn(notice) => (stand_in::NAME, stand_in::arguments(notice)),
            Fate::Rewrite(arguments) if call.is_custom => (
                &*call.name,
                text(arguments[0].view(), "input").unwrap_or_default(),
            ),
            Fate::Rewrite(arguments) => (&*call.name, arguments[0].to_string()),
        };
        let is_first = self.written.insert(number);
        is_first.then(|| {
            inner
                .string("name", name)
                .string(call.arguments_key(), &arguments)
        })
    }
}

fn with_more_content(body: Object, content: Option<JsonRef<'_>>, more: &str) -> Object {
    if let Some(parts) = content.filter(|content| content.kind() == JsonKind::Array) {
        let part = Object::typed("text").string("text", more);
        return body.set("content", list(parts.items().map(Object::of).chain([part])));
    }
    let earlier = content.and_then(JsonRef::as_str).unwrap_or_default();
    body.string("content", &format!("{earlier}{more}"))
}
