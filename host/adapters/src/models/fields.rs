//! Reads the members that all formats have in some form.

use hookcell::{Json, JsonKind, JsonRef};

/// Enough for any real id, and well within the limit on a session's.
const MAX_ID_BYTES: usize = 200;

/// A member that is not `null`.
pub fn member<'a>(object: JsonRef<'a>, key: &str) -> Option<JsonRef<'a>> {
    object.get(key).filter(|value| !value.is_null())
}

/// The first of `keys` that is there and not `null`.
pub fn first_member<'a>(object: JsonRef<'a>, keys: &[&str]) -> Option<JsonRef<'a>> {
    keys.iter().find_map(|key| member(object, key))
}

/// A member that is a string with something in it.
pub fn text(object: JsonRef<'_>, key: &str) -> Option<String> {
    let text = object.get(key)?.as_str()?;
    (!text.is_empty()).then(|| text.into_owned())
}

/// The first of `keys` that is such a string.
pub fn first_text(object: JsonRef<'_>, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| text(object, key))
}

/// Whether a member is `true`.
pub fn flag(object: JsonRef<'_>, key: &str) -> bool {
    object.get(key).and_then(JsonRef::as_bool) == Some(true)
}

/// The first of `keys` that is a string or a number.
pub fn identifier(object: JsonRef<'_>, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| {
        let number = object.get(key).filter(|id| id.kind() == JsonKind::Number);
        text(object, key).or_else(|| Some(number?.text().to_owned()))
    })
}

pub fn shorten_id(mut id: String) -> String {
    id.truncate(id.floor_char_boundary(MAX_ID_BYTES));
    id
}

/// A message's content: as recorded, but with parts joined as by [`join`].
pub fn content(content: Option<JsonRef<'_>>) -> Json {
    match content {
        Some(parts) if parts.items().len() > 0 => join(parts.items()),
        Some(other) => other.to_json(),
        None => Json::null(),
    }
}

/// Whether a block with this `type` holds only text.
pub fn is_text_type(kind: &str) -> bool {
    matches!(kind, "text" | "input_text" | "output_text" | "refusal")
}

/// Parts that are all text become one string, so that a rule reads every format alike.
pub fn join<'a>(parts: impl Iterator<Item = JsonRef<'a>>) -> Json {
    let parts: Vec<_> = parts.collect();
    let text_of = |part: &JsonRef<'a>| match text(*part, "type").as_deref() {
        Some(kind) if is_text_type(kind) => {
            first_member(*part, &["text", "content", "refusal"])?.as_str()
        }
        // Gemini and Bedrock give a part no type.
        None if part
            .members()
            .all(|(key, _)| matches!(key, "text" | "thoughtSignature")) =>
        {
            part.get("text")?.as_str()
        }
        _ => None,
    };
    match parts.iter().map(text_of).collect::<Option<Vec<_>>>() {
        Some(texts) if texts.is_empty() => Json::null(),
        Some(texts) => Json::from(texts.join("\n").as_str()),
        None => Json::of(&parts).expect("they were a list before"),
    }
}

/// Whether a part is the model's reasoning, which the caller is not shown.
pub fn is_reasoning(part: JsonRef<'_>) -> bool {
    let kind = text(part, "type");
    matches!(
        kind.as_deref(),
        Some("thinking" | "redacted_thinking" | "reasoning")
    ) || flag(part, "thought")
        || member(part, "reasoningContent").is_some()
}
