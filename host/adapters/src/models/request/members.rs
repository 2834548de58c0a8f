//! The one rule for the members of a block, an item or a declaration: each is a slot, unless it is
//! named here as opaque. Values that belong to the user, such as arguments and schemas, are one slot
//! each, so nothing in them counts as opaque.

use hookcell::{JsonKind, JsonRef};

use super::file::{self, File};
use super::part::Part;
use super::reader::each;
use super::slot::Slot;
use crate::models::fields::text;

/// Values that the provider made or must check, and that a mask would break.
const OPAQUE: [&str; 14] = [
    "id",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "approval_request_id",
    "container_id",
    "file_id",
    "previous_response_id",
    "model",
    "signature",
    "encrypted_content",
    "encrypted_index",
    "encrypted_stdout",
    "thought_signature",
];

/// Members that hold further blocks, which are not what their part says.
const ASIDES: [&str; 7] = [
    "annotations",
    "citations",
    "summary",
    "audio",
    "outputs",
    "reasoning_details",
    "thinking_blocks",
];

/// Blocks whose unknown members only accompany their text or file. In others they may be the text.
const KNOWN_BLOCKS: [&str; 15] = [
    "text",
    "input_text",
    "output_text",
    "refusal",
    "image",
    "image_url",
    "input_image",
    "input_audio",
    "computer_screenshot",
    "document",
    "file",
    "input_file",
    "search_result",
    "container_upload",
    "tool_reference",
];

/// Whether `text` is a word of a protocol, such as a type or a key, and so cannot be a secret.
pub fn is_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte == b'_';
    text.len() <= 48 && text.bytes().all(is_plain)
}

/// Whether `value` is a string that is no prose.
fn is_token(value: JsonRef<'_>) -> bool {
    value.kind() == JsonKind::String && !value.text().contains(' ')
}

/// Whether `value` is a `cache_control` with no text in it.
pub fn is_cache_marker(value: JsonRef<'_>) -> bool {
    let is_setting = |(key, value): (&str, JsonRef<'_>)| {
        is_name(key) && value.text().len() <= r#""ephemeral""#.len()
    };
    value.kind() == JsonKind::Object && value.members().all(is_setting)
}

/// Whether a member holds nothing to judge.
fn is_opaque(key: &str, value: JsonRef<'_>) -> bool {
    match (key, value.kind()) {
        (_, JsonKind::Null | JsonKind::Bool | JsonKind::Number) => is_name(key),
        ("type" | "role" | "status", JsonKind::String) => {
            value.as_str().is_some_and(|name| is_name(&name))
        }
        ("cache_control", _) => is_cache_marker(value),
        _ => OPAQUE.contains(&key) && is_token(value),
    }
}

/// Whether the provider is meant to fetch `url` with the credential in it.
fn is_signed(url: &str) -> bool {
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let mut names = query.split('&').filter_map(|pair| pair.split_once('='));
    names.any(|(name, value)| match name.to_ascii_lowercase().as_str() {
        // File stores put a JWT or a UUID there. Any other token may be an account's key.
        "token" | "jwt" => value.starts_with("eyJ") || uuid::Uuid::try_parse(value).is_ok(),
        name => name == "sig" || name.ends_with("signature"),
    })
}

impl Part {
    /// Adds a member that the reader has no other use for.
    pub fn add_member(&mut self, key: &str, value: JsonRef<'_>) {
        if ASIDES.contains(&key) && value.items().len() + value.members().len() > 0 {
            return self.add_content(value, false);
        }
        self.add_plain_member(key, value, false);
    }

    /// Adds all the members of `object` but those in `taken`.
    pub fn add_members(&mut self, object: JsonRef<'_>, taken: &[&str]) {
        for (key, value) in object.members().filter(|(key, _)| !taken.contains(key)) {
            self.add_member(key, value);
        }
    }

    fn add_plain_member(&mut self, key: &str, value: JsonRef<'_>, is_body: bool) {
        if is_opaque(key, value) {
            return;
        }
        self.slots.push(match key {
            // Under a name like this, guards would take any id for a credential.
            "prompt_cache_key" => Slot::plain(value, is_body),
            _ => Slot::member(key, value, is_body),
        });
    }

    /// Adds a string, a block, a list of either, or data of some other shape.
    pub fn add_content(&mut self, content: JsonRef<'_>, is_body: bool) {
        for block in each(content) {
            match block.get("type").map(JsonRef::kind) {
                Some(JsonKind::String) => self.add_block(block, is_body),
                _ => self.slots.push(Slot::plain(block, is_body)),
            }
        }
    }

    /// Adds the members of a block. Its text counts as the part's own if `is_body`.
    pub fn add_block(&mut self, block: JsonRef<'_>, is_body: bool) {
        self.add_block_without(block, None, is_body);
    }

    pub(super) fn add_block_without(
        &mut self,
        block: JsonRef<'_>,
        taken: Option<&str>,
        is_body: bool,
    ) {
        let kind = text(block, "type").unwrap_or_default();
        let is_unknown = !KNOWN_BLOCKS.contains(&kind.as_str());
        let has_signature = self.role == "assistant" && text(block, "signature").is_some();
        for (key, value) in block.members().filter(|(key, _)| Some(*key) != taken) {
            match (kind.as_str(), key, value.kind()) {
                (_, _, JsonKind::Null) => self.add_plain_member(key, value, false),
                ("thinking", "thinking", _) | ("reasoning.text", "text", _) if has_signature => {}
                ("redacted_thinking" | "reasoning.encrypted", "data", _)
                | ("image_generation_call", "result", _)
                    if is_token(value) => {}
                (_, "text" | "refusal", JsonKind::String) | (_, "content", _) => {
                    self.add_content(value, is_body);
                }
                (_, "source" | "file" | "image_url" | "input_audio", JsonKind::Object) => {
                    self.add_source(value, key == "input_audio", is_body);
                }
                (_, "image_url" | "file_url", JsonKind::String) => self.add_url(value, is_body),
                (_, "file_data", JsonKind::String) => self.add_file(value, None, is_body),
                _ if is_unknown && is_body => self.add_plain_member(key, value, true),
                _ => self.add_member(key, value),
            }
        }
    }

    /// Adds an object that holds a file, or says where one is.
    fn add_source(&mut self, source: JsonRef<'_>, is_audio: bool, is_body: bool) {
        let is_text = text(source, "type").as_deref() == Some("text");
        let media_type = text(source, "media_type");
        let media_type = is_audio.then_some("audio/").or(media_type.as_deref());
        for (key, value) in source.members() {
            match (key, value.kind()) {
                ("content", _) => self.add_content(value, is_body),
                ("data", JsonKind::String) if is_text => self.add_content(value, is_body),
                ("data" | "file_data", JsonKind::String) => {
                    self.add_file(value, media_type, is_body);
                }
                ("url", JsonKind::String) => self.add_url(value, is_body),
                _ => self.add_member(key, value),
            }
        }
    }

    fn add_url(&mut self, node: JsonRef<'_>, is_body: bool) {
        let url = node.as_str().unwrap_or_default();
        if file::is_data_url(&url) {
            self.add_file(node, None, is_body);
        } else if !(is_token(node) && is_signed(&url)) {
            self.slots.push(Slot::plain(node, false));
        }
    }

    fn add_file(&mut self, node: JsonRef<'_>, media_type: Option<&str>, is_body: bool) {
        match file::read(&node.as_str().unwrap_or_default(), media_type) {
            File::Text(text, encoding) => {
                self.slots.push(Slot::file(node, &text, encoding, is_body))
            }
            File::Media if is_token(node) => {}
            File::Media | File::NotEncoded => self.slots.push(Slot::plain(node, is_body)),
            File::Binary(media_type) => {
                let media_type = media_type.as_deref().unwrap_or("an unknown type");
                self.unreadable = Some(format!(
                    "a file of {media_type} cannot be judged: send it as UTF-8 text, an image or a PDF"
                ));
            }
        }
    }
}
