//! Recognises a conversation by its history, for clients that send no session header.

use hookcell::{Json, JsonKind, JsonRef};
use sha2::{Digest, Sha256};

use super::Api;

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
    /// Whether the model has spoken in it.
    pub has_reply: bool,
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
        let previous_end =
            reply_end.and_then(|end| messages[..end].iter().rposition(|m| !is_reply(*m)));

        let mut earlier = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            fingerprint.add_values(*message);
            // A bare string is the user's message, whose role sorts after its content.
            if message.kind() == JsonKind::String {
                fingerprint.add("user");
            }
            let later = messages.len() - 1 - index;
            let was_unanswered =
                Some(index) > reply_end && (1..=UNANSWERED_MESSAGES).contains(&later);
            if was_unanswered || Some(index) == previous_end {
                earlier.push(fingerprint.to_hex());
            }
        }
        earlier.reverse();
        Self {
            whole: fingerprint.to_hex(),
            earlier,
            has_reply: reply_end.is_some(),
        }
    }
}

fn is_reply(message: JsonRef<'_>) -> bool {
    let text = |key| message.get(key).and_then(JsonRef::as_str);
    match (text("role"), text("type")) {
        (Some(role), _) => role == "assistant",
        (None, Some(kind)) => !kind.ends_with("_output") && !kind.ends_with("_response"),
        (None, None) => false,
    }
}

/// `None` if it is not JSON.
pub fn parse(body: &[u8]) -> Option<Json> {
    Json::parse_lossy(std::str::from_utf8(body).ok()?).ok()
}
