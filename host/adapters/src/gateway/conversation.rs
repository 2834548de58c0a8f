//! Recognises a conversation by its history, for clients that send no session header.

use hookcell::{Json, JsonKind, JsonRef};
use sha2::{Digest, Sha256};

use super::Api;
use crate::models::fields::text;

/// Members beside the history that tell one user's conversation from another's.
const SETTING: [&str; 5] = [
    "system",
    "instructions",
    "user",
    "safety_identifier",
    "prompt",
];

/// How many messages a client may add to a request that got no reply, and still be recognised.
const UNANSWERED_MESSAGES: usize = 3;

/// A running digest of texts, each of which is kept apart from the next.
#[derive(Clone, Default)]
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn add(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update((bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    /// 128 bits, in hexadecimal.
    pub fn to_hex(&self) -> String {
        hex::encode(&self.0.clone().finalize()[..16])
    }

    /// As [`Self::to_hex`], with one more text.
    pub fn with(&self, bytes: impl AsRef<[u8]>) -> String {
        let mut longer = self.clone();
        longer.add(bytes);
        longer.to_hex()
    }

    /// Adds the values in `json`. From turn to turn clients move `cache_control`, and switch between
    /// a string and one block of text, so those do not count.
    fn add_values(&mut self, json: JsonRef<'_>) {
        match json.kind() {
            JsonKind::Array => json.items().for_each(|item| self.add_values(item)),
            JsonKind::Object => {
                let counts = |(key, _): &(&str, _)| !matches!(*key, "cache_control" | "type");
                let mut members = Vec::from_iter(json.members().filter(counts));
                members.sort_unstable_by_key(|(key, _)| *key);
                members
                    .into_iter()
                    .for_each(|(_, value)| self.add_values(value));
            }
            JsonKind::Null => {}
            _ => self.add(json.as_str().as_deref().unwrap_or(json.text())),
        }
    }
}

/// The fingerprints of a request's history.
pub struct History {
    /// Of all of it.
    pub whole: String,
    /// Of what the conversation's previous request may have held, the longest first.
    pub earlier: Vec<String>,
    /// If that request may have opened the conversation: the names of its links, which `earlier` then
    /// leaves out.
    pub opening: Vec<String>,
    /// Of all up to the end of the model's latest reply, if it has spoken.
    pub answered: Option<String>,
    /// Whether the model has made a call in it, whose id no other conversation has.
    pub has_call: bool,
}

impl History {
    /// `fingerprint` has the caller's key in it.
    pub fn of(request: &Json, api: Api, mut fingerprint: Fingerprint) -> Self {
        let user = request.get("metadata").and_then(|all| all.get("user_id"));
        for value in SETTING.iter().map(|key| request.get(key)).chain([user]) {
            value
                .into_iter()
                .for_each(|value| fingerprint.add_values(value));
            fingerprint.add("");
        }
        let messages = match request.get(if api == Api::Responses {
            "input"
        } else {
            "messages"
        }) {
            Some(list) if list.kind() == JsonKind::Array => Vec::from_iter(list.items()),
            other => Vec::from_iter(other),
        };
        // The previous request ended where the model's latest reply begins.
        let reply_end = messages.iter().rposition(|message| is_reply(*message));
        let last_before = |end: Option<usize>, is_wanted: bool| {
            (messages[..end?].iter()).rposition(|message| is_reply(*message) == is_wanted)
        };
        let previous_end = last_before(reply_end, false);
        // Its link is further back if that reply broke off. With no earlier reply, it was the opening.
        let earlier_reply_end = last_before(previous_end, true);

        let (mut earlier, mut opening, mut answered) = (Vec::new(), Vec::new(), None);
        for (index, message) in messages.iter().enumerate() {
            fingerprint.add_values(*message);
            // A bare string is the user's message, whose role sorts after its content.
            if message.kind() == JsonKind::String {
                fingerprint.add("user");
            }
            let (at, later) = (Some(index), messages.len() - 1 - index);
            let was_unanswered = at > reply_end && (1..=UNANSWERED_MESSAGES).contains(&later);
            // It may also have ended with the model's words: to count their tokens, or to have a
            // turn that was paused go on.
            let was_in_reply = later > 0 && [at, Some(index + 1)].contains(&reply_end);
            if at == reply_end {
                answered = Some(fingerprint.to_hex());
            }
            if at == previous_end && earlier_reply_end.is_none() {
                let (whole, mut reply) = (fingerprint.to_hex(), messages[index + 1..].iter());
                let call = reply.find_map(|message| first_call(*message));
                opening.extend(call.map(|id| after_call(&whole, &id)));
                opening.push(whole);
            } else if was_unanswered
                || was_in_reply
                || [previous_end, earlier_reply_end].contains(&at)
            {
                earlier.push(fingerprint.to_hex());
            }
        }
        earlier.reverse();
        Self {
            whole: fingerprint.to_hex(),
            earlier,
            opening,
            answered,
            has_call: messages.iter().any(|it| first_call(*it).is_some()),
        }
    }
}

/// The name of the link from an `opening` whose reply had a call with this id.
pub fn after_call(opening: &str, id: &str) -> String {
    Fingerprint::default().with(format!("{opening} {id}"))
}

/// The id of the first call for the client in a message or an item, of any of the APIs.
fn first_call(message: JsonRef<'_>) -> Option<String> {
    let items = |key| message.get(key).into_iter().flat_map(JsonRef::items);
    let is_call = |block: &JsonRef<'_>| text(*block, "type").as_deref() == Some("tool_use");
    let mut calls = items("tool_calls").chain(items("content").filter(is_call));
    (calls.next()).map_or_else(|| text(message, "call_id"), |call| text(call, "id"))
}

fn is_reply(message: JsonRef<'_>) -> bool {
    match (text(message, "role"), text(message, "type")) {
        (Some(role), _) => role == "assistant",
        (None, Some(kind)) => !kind.ends_with("_output") && !kind.ends_with("_response"),
        (None, None) => false,
    }
}

/// `None` if it is not JSON.
pub fn parse(body: &[u8]) -> Option<Json> {
    Json::parse_lossy(std::str::from_utf8(body).ok()?).ok()
}
