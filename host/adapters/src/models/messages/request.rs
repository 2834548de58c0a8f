//! Reads a request to Messages, or to count its tokens.

use hookcell::{Json, JsonKind, JsonRef};

use super::blocks::read_block;
use crate::models::call::answered_call;
use crate::models::fields::text;
use crate::models::request::{Reader, Request, Role, each, kept_cache_control, text_block};

pub fn read(json: &Json) -> Request {
    let mut reader = Reader::new(json, text_block);
    if let Some(system) = json.get("system") {
        reader.bare_message(Role::System, system);
    }
    for message in json.get("messages").into_iter().flat_map(each) {
        read_message(&mut reader, message);
    }
    reader.finish(&["system", "messages"])
}

fn read_message(reader: &mut Reader, message: JsonRef<'_>) {
    if message.kind() != JsonKind::Object {
        return reader.bare_message(Role::Unknown, message);
    }
    let role = Role::of(message);
    reader.start(role);
    for block in message.get("content").into_iter().flat_map(each) {
        let kind = text(block, "type").unwrap_or_default();
        if kind == "tool_result" {
            let result = reader.result(block, "content");
            result.replaceable(block, failed_result);
            if let Some(content) = block.get("content") {
                result.add_content(content, true);
            }
        } else if role != Role::Assistant || reader.call(block, read_block(&kind, block)).is_none()
        {
            reader.block(block);
        }
    }
    reader.rest(message, &["content"]);
}

/// The frame of a result that is withheld.
fn failed_result(block: JsonRef<'_>, text: &str) -> String {
    let id = Json::from(answered_call(block).as_str());
    let inner = block.get("content").into_iter().flat_map(JsonRef::items);
    let cache = [block]
        .into_iter()
        .chain(inner)
        .find_map(kept_cache_control);
    let cache = cache.unwrap_or_default();
    format!(
        r#"{{"type":"tool_result","tool_use_id":{id},"content":{text},"is_error":true{cache}}}"#
    )
}
