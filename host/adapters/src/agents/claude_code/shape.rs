//! Puts a new output in the shape that a Claude Code tool gave its own.

use std::collections::BTreeMap;

use hookcell::{Json, JsonKind, JsonRef};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// Members that say which of a tool's shapes this is.
const TAGS: [&str; 3] = ["type", "mode", "status"];
/// Members whose text the model is shown.
const BODIES: [&str; 5] = ["stdout", "content", "result", "text", "output"];
/// The agent's own tools nest less than this.
const MAX_DEPTH: u32 = 4;

fn is_mcp(tool: &str) -> bool {
    tool.starts_with("mcp__")
}

/// Whether the agent is known to take what [`carrying`] makes for this tool.
pub fn is_known(tool: &str) -> bool {
    is_mcp(tool) || matches!(tool, "Bash" | "Read" | "Write" | "Edit" | "Grep" | "Glob")
}

/// `output` in a form that the agent will take, if there is one.
pub fn fit(tool: &str, original: Option<&RawValue>, output: &Json) -> Option<Json> {
    let before = Json::parse_lossy(original?.get()).ok()?;
    if same_shape(before.view(), output.view()) {
        return Some(output.clone());
    }
    let text = output
        .view()
        .as_str()
        .or_else(|| is_mcp(tool).then(|| output.to_string().into()))?;
    let (shaped, placed) = shaped(tool, original, &text);
    placed.then_some(shaped)
}

/// An output with nothing of `original` but its shape, and with `text` where there is a place for it.
pub fn carrying(tool: &str, original: Option<&RawValue>, text: &str) -> Json {
    shaped(tool, original, text).0
}

fn shaped(tool: &str, original: Option<&RawValue>, text: &str) -> (Json, bool) {
    let mut unplaced = None;
    let lines = text.lines().count();
    let value = match (tool, original) {
        // Whatever it read, such as an image, becomes text.
        ("Read", _) => {
            json!({"type": "text", "file": {"filePath": "", "content": text, "numLines": lines, "startLine": 1, "totalLines": lines}})
        }
        ("Bash", _) => {
            json!({"stdout": text, "stderr": "", "interrupted": false, "isImage": false})
        }
        _ if is_mcp(tool) => json!([{"type": "text", "text": text}]),
        (_, None) => json!(text),
        (_, Some(original)) => {
            unplaced = Some(text);
            blank("text", original, &mut unplaced, 0)
        }
    };
    (
        Json::of(&value).expect("shallow and finite"),
        unplaced.is_none(),
    )
}

/// From the raw text, since the original may be what could not be parsed.
fn blank(key: &str, value: &RawValue, text: &mut Option<&str>, depth: u32) -> Value {
    let raw = value.get();
    match raw.as_bytes().first() {
        Some(b'"') if TAGS.contains(&key) && raw.len() <= 32 => {
            serde_json::from_str(raw).unwrap_or_default()
        }
        Some(b'"') => json!(text.take_if(|_| BODIES.contains(&key)).unwrap_or_default()),
        Some(b'{') if depth < MAX_DEPTH => {
            let members: BTreeMap<String, &RawValue> =
                serde_json::from_str(raw).unwrap_or_default();
            members
                .iter()
                .map(|(key, member)| (key.clone(), blank(key, member, text, depth + 1)))
                .collect()
        }
        Some(b'{') => json!({}),
        Some(b'[') => json!([]),
        Some(b't' | b'f' | b'n') => serde_json::from_str(raw).unwrap_or_default(),
        _ => json!(0),
    }
}

fn same_shape(before: JsonRef<'_>, after: JsonRef<'_>) -> bool {
    match (before.kind(), after.kind()) {
        (JsonKind::Object, JsonKind::Object) => {
            let kept = |(key, old): (&str, JsonRef<'_>)| {
                after.get(key).is_some_and(|new| {
                    if TAGS.contains(&key) {
                        old == new
                    } else {
                        same_shape(old, new)
                    }
                })
            };
            before.members().len() == after.members().len() && before.members().all(kept)
        }
        // Items may be dropped or added, as long as each looks like its neighbour of before.
        (JsonKind::Array, JsonKind::Array) => after.items().enumerate().all(|(index, new)| {
            before
                .item(index)
                .or(before.item(0))
                .is_some_and(|old| same_shape(old, new))
        }),
        (old, new) => old == new,
    }
}
