//! Recognises the prompts, attachments and results of a request as ones that were seen before.
//!
//! A position would not last, since clients edit and compact their history. The text alone would not
//! do either: a second "yes" is a new input. So a prompt is known by its text and by the reply that
//! it follows, and by its text alone only where it is not the request's last message.

use std::collections::HashMap;

use crate::gateway::history::{Key, KeyBuilder, Memory};
use crate::gateway::request::content::identify;
use crate::models::call::Call;
use crate::models::request::{Kind, Part, Request};

/// A prompt, an attachment or a result.
pub struct Turn {
    /// Its number among the request's parts.
    pub part: usize,
    pub message: usize,
    pub key: Key,
    /// The key of its text wherever that stands, if that is not `key`.
    pub text_key: Option<Key>,
    /// Whether `text_key` is an earlier turn's `key`, as it is for the same text in the first message.
    pub is_text_key_taken: bool,
    /// Whether the model has yet to answer it.
    pub is_latest: bool,
    pub is_result: bool,
    /// The call that a result answers.
    pub call: Option<Call>,
}

/// `stored_calls` are those of the responses that the request names but does not hold.
pub fn turns(memory: &Memory<'_>, request: &Request, stored_calls: &[Call]) -> Vec<Turn> {
    let mut calls: HashMap<&str, &Call> = stored_calls.iter().map(|it| (&*it.id, it)).collect();
    let references = request.references.iter();
    let mut reply = references
        .map(|it| memory.key("reply").with(&it.id).finish())
        .next();
    let (mut turns, mut repeats) = (Vec::<Turn>::new(), HashMap::<Key, u64>::new());
    let (mut unread_reply, mut latest_start) = (None, 0);
    for (number, part) in request.parts.iter().enumerate() {
        if let Kind::Call(call) = &part.kind {
            calls.insert(&call.id, call);
        }
        if part.role == "assistant" && !matches!(part.kind, Kind::Setting) {
            // What only accompanies a reply is the first thing that a client drops.
            if unread_reply.is_none() || part.body().next().is_some() {
                unread_reply = Some(part);
            }
            continue;
        }
        let (text, call) = match &part.kind {
            Kind::Prompt => (memory.key("prompt"), None),
            Kind::Attachment => (memory.key("attachment"), None),
            Kind::Result { id, is_error } => {
                let call = calls.get(id.as_str()).copied();
                let key = memory.key("result").with(id).with([u8::from(*is_error)]);
                (call.into_iter().fold(key, with_call), call)
            }
            _ => continue,
        };
        if let Some(part) = unread_reply.take() {
            (reply, latest_start) = (Some(reply_key(memory, part)), turns.len());
        }
        let text = text.with(part.unreadable.as_deref().unwrap_or_default());
        let text = identify(text, part.body()).finish();
        // A result has its call's id, which is all the place that it needs.
        let is_result = matches!(part.kind, Kind::Result { .. });
        let placed = match reply.filter(|_| !is_result) {
            Some(reply) => memory.key("after").with(reply).with(text).finish(),
            None => text,
        };
        let key = match *repeats.entry(placed).and_modify(|n| *n += 1).or_default() {
            0 => placed,
            n => memory
                .key("again")
                .with(placed)
                .with(n.to_le_bytes())
                .finish(),
        };
        turns.push(Turn {
            part: number,
            message: part.message,
            key,
            text_key: (!is_result && key != text).then_some(text),
            is_text_key_taken: repeats.contains_key(&text),
            is_latest: false,
            is_result,
            call: call.cloned(),
        });
    }
    for turn in &mut turns[latest_start..] {
        turn.is_latest = true;
    }
    turns
}

fn with_call(key: KeyBuilder, call: &Call) -> KeyBuilder {
    key.with(&call.name).with(call.args.view().canonical())
}

fn reply_key(memory: &Memory<'_>, reply: &Part) -> Key {
    let key = memory.key("reply");
    match &reply.kind {
        Kind::Call(call) => key.with(&call.id).finish(),
        _ if reply.body().next().is_none() => identify(key, &reply.slots).finish(),
        _ => identify(key, reply.body()).finish(),
    }
}
