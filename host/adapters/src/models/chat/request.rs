//! Reads a request to Chat Completions.

use hookcell::{Json, JsonKind, JsonRef};

use super::calls::{CALL_LISTS, read_listed_call};
use crate::models::fields::member;
use crate::models::request::{Kind, Reader, Request, Role, each, plain, text_block};

pub fn read(json: &Json) -> Request {
    let mut reader = Reader::new(json, text_block);
    for message in json.get("messages").into_iter().flat_map(each) {
        read_message(&mut reader, message);
    }
    reader.finish(&["messages"])
}

fn read_message(reader: &mut Reader, message: JsonRef<'_>) {
    if message.kind() != JsonKind::Object {
        return reader.bare_message(Role::Unknown, message);
    }
    let (role, content) = (Role::of(message), message.get("content"));
    reader.start(role);
    if role == Role::Tool {
        let result = reader.result(message, "content");
        if let Some(content) = content {
            result
                .replaceable(content, plain)
                .add_content(content, true);
        }
        return;
    }
    for block in content.into_iter().flat_map(each) {
        reader.block(block);
    }
    let lists = CALL_LISTS.map(|key| message.get(key));
    for listed in lists.into_iter().flatten().flat_map(each) {
        read_call(reader, listed);
    }
    reader.rest(message, &["content", "tool_calls", "function_call"]);
}

fn read_call(reader: &mut Reader, listed: JsonRef<'_>) {
    let wrapper = ["function", "custom"]
        .into_iter()
        .find_map(|key| Some((key, member(listed, key)?)));
    let holder = wrapper.map_or(listed, |(_, inner)| inner);
    match (reader.call(holder, read_listed_call(listed)), wrapper) {
        (Some(call), Some((key, _))) => call.add_members(listed, &[key]),
        (Some(_), None) => {}
        (None, _) => reader.part(Kind::Other).add_content(listed, false),
    }
}
