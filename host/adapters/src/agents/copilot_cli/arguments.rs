//! A tool's arguments as guards see them, which is always an object.
//!
//! Copilot gives the arguments of `apply_patch` as one string, and older versions give all arguments
//! as JSON in a string.

use hookcell::{Json, JsonKind};

use crate::models::call::one_argument;

pub const APPLY_PATCH: &str = "apply_patch";

/// The object for arguments that came as `text`.
pub fn object_of(tool: &str, text: &str) -> Json {
    spelled_object(text).unwrap_or_else(|| one_argument(key(tool), text))
}

/// A rewritten `target` in the form that the tool takes. `original` is the text that it was given, if any.
pub fn for_tool(tool: &str, original: Option<&str>, target: &Json) -> Option<Json> {
    if original.is_some_and(|text| spelled_object(text).is_none()) {
        let text = target.get(key(tool))?.as_str()?;
        return Some(Json::from(&*text));
    }
    (target.view().kind() == JsonKind::Object).then(|| target.clone())
}

fn spelled_object(text: &str) -> Option<Json> {
    let json = Json::parse_lossy(text).ok()?;
    (json.view().kind() == JsonKind::Object).then_some(json)
}

/// The argument that holds plain text. A patch is where Codex has it, so that one rule covers both.
fn key(tool: &str) -> &'static str {
    match tool {
        APPLY_PATCH => "command",
        _ => "raw_arguments",
    }
}
