//! Reads a request to Responses, to count its tokens or to compact its history.

use hookcell::{Json, JsonKind, JsonRef};

use super::items::{declares_tools, is_bookkeeping, read_item, referenced_item};
use crate::models::fields::{member, text};
use crate::models::request::{Kind, Part, Reader, Request, Role, each, is_name, plain};

/// A PNG of one transparent pixel.
const BLANK_IMAGE: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ\
    AAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

/// No secret fits in the name of a variable that is this short.
const SHORT_NAME: usize = 16;

pub fn read(json: &Json) -> Request {
    let (request, mut reader) = (json.view(), Reader::new(json, text_block));
    if member(request, "background").is_some_and(|value| value.as_bool() != Some(false)) {
        reader.refuse(
            "`background` is not supported, since the reply would be fetched later, unjudged: \
             leave it out, and stream a long reply",
        );
    }
    if member(request, "conversation").is_some() {
        reader.refuse(
            "`conversation` is not supported, since its items can change without being judged: \
             use `previous_response_id`, or send the history in `input`",
        );
    }
    if let Some(id) = text(request, "previous_response_id") {
        reader.refer("previous_response_id", id);
    }
    if let Some(instructions) = member(request, "instructions") {
        reader.bare_message(Role::System, instructions);
    }
    if let Some(template) = member(request, "prompt") {
        read_template(&mut reader, template);
    }
    for item in json.get("input").into_iter().flat_map(each) {
        read_input(&mut reader, item);
    }
    reader.finish(&["instructions", "prompt", "input"])
}

/// A prompt that the provider keeps. The values of its variables are what the user says.
fn read_template(reader: &mut Reader, template: JsonRef<'_>) {
    reader.start(Role::User);
    let variables = template.get("variables");
    let Some(variables) = variables.filter(|all| all.kind() == JsonKind::Object) else {
        return reader.part(Kind::Setting).add_content(template, false);
    };
    for (name, value) in variables.members() {
        match name.len() <= SHORT_NAME || is_name(name) {
            true => reader.block(value),
            false => reader.part(Kind::Setting).add_member(name, value),
        }
    }
    reader
        .part(Kind::Setting)
        .add_members(template, &["variables"]);
}

fn read_input(reader: &mut Reader, item: JsonRef<'_>) {
    if item.kind() != JsonKind::Object {
        return reader.bare_message(Role::User, item);
    }
    let kind = text(item, "type").unwrap_or_default();
    let has_role = member(item, "role").is_some();
    if declares_tools(&kind) {
        reader.declare(item);
    }
    if kind.ends_with("_call_output") {
        read_result(reader, &kind, item);
    } else if kind == "message" || kind.is_empty() && has_role {
        reader.start(Role::of(item));
        for block in item.get("content").into_iter().flat_map(each) {
            reader.block(block);
        }
        reader.rest(item, &["content"]);
    } else if let Some(id) = referenced_item(item) {
        reader.refer("item_reference", id);
        reader.start(Role::Assistant);
        reader.part(Kind::Other).add_block(item, false);
    } else {
        read_other(reader, &kind, item);
    }
}

fn read_result(reader: &mut Reader, kind: &str, item: JsonRef<'_>) {
    reader.start(Role::Tool);
    let result = reader.result(item, "output");
    let Some(output) = item.get("output") else {
        return;
    };
    match kind {
        "shell_call_output" => {
            result.replaceable(output, failed_command);
            each(output).for_each(|command| read_command(result, command));
        }
        "computer_call_output" => result
            .replaceable(output, blank_screenshot)
            .add_content(output, true),
        _ => result.replaceable(output, plain).add_content(output, true),
    }
}

/// What one command printed is text, like any other tool's output.
fn read_command(result: &mut Part, command: JsonRef<'_>) {
    const STREAMS: [&str; 2] = ["stdout", "stderr"];
    if command.kind() != JsonKind::Object {
        return result.add_content(command, true);
    }
    let streams = STREAMS.iter().filter_map(|key| command.get(key));
    for stream in streams.filter(|stream| stream.text() != r#""""#) {
        result.add_content(stream, true);
    }
    result.add_members(command, &STREAMS);
}

/// A call, some other item of the model's, or one that we do not know.
fn read_other(reader: &mut Reader, kind: &str, item: JsonRef<'_>) {
    reader.start(Role::Assistant);
    if reader.call(item, read_item(item)).is_some() {
        return;
    }
    if is_bookkeeping(item) || kind.ends_with("_call") {
        return reader.part(Kind::Other).add_block(item, false);
    }
    if kind == "additional_tools" {
        return reader.part(Kind::Setting).add_block(item, false);
    }
    reader.start(Role::Unknown);
    let part = reader.part(Kind::Attachment);
    part.replaceable(item, user_message).add_block(item, true);
    if part.slots.is_empty() && part.unreadable.is_none() {
        part.kind = Kind::Setting;
    }
}

fn text_block(_: JsonRef<'_>, text: &str) -> String {
    format!(r#"{{"type":"input_text","text":{text}}}"#)
}

fn user_message(_: JsonRef<'_>, text: &str) -> String {
    format!(r#"{{"type":"message","role":"user","content":{text}}}"#)
}

fn failed_command(_: JsonRef<'_>, text: &str) -> String {
    format!(r#"[{{"stdout":"","stderr":{text},"outcome":{{"type":"exit","exit_code":1}}}}]"#)
}

/// The API takes only an image here, so the model cannot be told why.
fn blank_screenshot(_: JsonRef<'_>, _text: &str) -> String {
    format!(r#"{{"type":"computer_screenshot","image_url":"{BLANK_IMAGE}"}}"#)
}
