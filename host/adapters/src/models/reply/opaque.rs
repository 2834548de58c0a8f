//! The strings of a reply that are not judged: the protocol's own words, ids and encoded data.
//!
//! A string needs both the name and the shape of one of these.

use hookcell::JsonRef;

/// Whether `text`, the member `key` of `parent`, is no text of the model's.
pub fn is_opaque(parent: JsonRef<'_>, key: &str, text: &str) -> bool {
    let is_one_word = || !text.bytes().any(|byte| byte.is_ascii_whitespace());
    let parent_is = |kinds: &[&str]| {
        let kind = parent.get("type").and_then(JsonRef::as_str);
        kind.is_some_and(|kind| kinds.contains(&&*kind))
    };
    match key {
        "type"
        | "object"
        | "role"
        | "status"
        | "phase"
        | "channel"
        | "format"
        | "finish_reason"
        | "native_finish_reason"
        | "stop_reason"
        | "stop_sequence"
        | "reason"
        | "service_tier"
        | "inference_geo"
        | "speed"
        | "provider"
        | "severity"
        | "media_type"
        | "execution"
        | "namespace"
        | "toolset_name" => is_label(text),
        "id"
        | "item_id"
        | "call_id"
        | "tool_use_id"
        | "caller_id"
        | "file_id"
        | "container_id"
        | "response_id"
        | "previous_response_id"
        | "approval_request_id"
        | "request_id"
        | "model"
        | "system_fingerprint"
        | "fingerprint"
        | "obfuscation"
        | "expires_at"
        | "signature"
        | "thought_signature"
        | "encrypted_content"
        | "encrypted_index"
        | "encrypted_stdout"
        | "partial_image_b64" => is_one_word(),
        "data" => {
            parent_is(&["redacted_thinking", "reasoning.encrypted", "base64"]) && is_one_word()
        }
        "result" => parent_is(&["image_generation_call"]) && is_one_word(),
        "url" => text.starts_with("data:image/") && text.contains(";base64,") && is_one_word(),
        _ => false,
    }
}

/// Whether `text` reads like a name that a programmer chose, such as a member's or a tool's.
pub fn is_label(text: &str) -> bool {
    // Phone and card numbers have more digits.
    is_plain(text) && text.bytes().filter(u8::is_ascii_digit).count() <= 6
}

/// Whether `text` is short, and has nothing in it that is shaped like a token or an address.
pub fn is_plain(text: &str) -> bool {
    let is_word = |run: &str| {
        let capitals = || run.bytes().filter(u8::is_ascii_uppercase).count();
        run.len() <= 12 || (run.bytes().all(|byte| byte.is_ascii_alphabetic()) && capitals() <= 4)
    };
    text.len() <= 64
        && text.is_ascii()
        && !text.contains('@')
        && text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .all(is_word)
}
