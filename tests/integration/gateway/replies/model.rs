//! Replies of each API, whole and as the events of a stream.

mod chat;
mod messages;
mod responses;

use hookcell_tests::gateway::Answer;
use serde_json::{Value, json};

use crate::gateway::wire::talk;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

pub const APIS: [Api; 3] = [Api::Chat, Api::Responses, Api::Messages];

/// Each API, whole and streamed.
pub fn forms() -> impl Iterator<Item = (Api, bool)> {
    APIS.into_iter().flat_map(|api| [(api, false), (api, true)])
}

/// Gives the text at a named position, in the pieces in which it is streamed.
pub type Texts<'a> = &'a dyn Fn(&str) -> Vec<String>;

/// One reply in both forms.
pub struct Script {
    pub api: Api,
    pub whole: Value,
    pub events: Vec<Value>,
}

impl Api {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Messages => "/v1/messages",
        }
    }

    pub fn request(self, prompt: &str) -> Value {
        match self {
            Self::Responses => json!({"model": "m", "input": prompt}),
            _ => talk(&[prompt]),
        }
    }

    /// A text, and calls with their names and arguments, streamed in pieces of five characters.
    pub fn saying(self, text: &str, calls: &[(&str, &str)]) -> Script {
        let mut script = Script::start(self);
        if !text.is_empty() {
            script.text(&pieces(text, 5));
        }
        for (number, (name, arguments)) in calls.iter().enumerate() {
            script.call(number, name, &pieces(arguments, 5));
        }
        script.end(!calls.is_empty())
    }

    /// A reply with a text in every position that its API has, and in some that it has not.
    pub fn everything(self, texts: Texts<'_>) -> Script {
        let mut script = Script::start(self);
        match self {
            Self::Chat => script.all_of_chat(texts),
            Self::Responses => script.all_of_responses(texts),
            Self::Messages => script.all_of_messages(texts),
        }
        script.call(0, "save", &in_arguments(texts("call function")));
        let mut script = script.end(true);
        let unknown = json!([{"note": texts("unknown member").concat()}]);
        script.whole["x_new"] = unknown.clone();
        script.events[0]["x_new"] = unknown;
        script
    }
}

pub fn pieces(text: &str, size: usize) -> Vec<String> {
    let characters = Vec::from_iter(text.chars());
    characters.chunks(size).map(String::from_iter).collect()
}

/// The pieces of `{"text": …}`.
fn in_arguments(pieces: Vec<String>) -> Vec<String> {
    let escape = |piece: String| piece.replace('"', "\\\"");
    let inner = pieces.into_iter().map(escape);
    [r#"{"text":""#.to_owned()]
        .into_iter()
        .chain(inner)
        .chain([r#""}"#.to_owned()])
        .collect()
}

fn logprobs(pieces: &[String]) -> Value {
    let token = |piece: &String| json!({"token": piece, "bytes": piece.as_bytes(), "logprob": -1});
    let entry = |piece| merged(token(piece), json!({"top_logprobs": [token(piece)]}));
    pieces.iter().map(entry).collect()
}

fn merged(mut object: Value, more: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    object
}

fn append(list: &mut Value, item: Value) -> usize {
    let mut items = list.as_array().cloned().unwrap_or_default();
    items.push(item);
    let position = items.len() - 1;
    *list = items.into();
    position
}

impl Script {
    pub fn frames(&self) -> Vec<String> {
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let done = (self.api == Api::Chat).then(|| "data: [DONE]\n\n".to_owned());
        self.events.iter().map(frame).chain(done).collect()
    }

    pub fn answer(&self, is_stream: bool) -> Answer {
        match is_stream {
            true => Answer::events(self.frames()),
            false => Answer::json(&self.whole),
        }
    }

    pub fn start(api: Api) -> Self {
        let (whole, first) = match api {
            Api::Chat => (
                json!({"id": "chatcmpl-1", "object": "chat.completion", "created": 17,
                    "choices": [{"index": 0, "message": {"role": "assistant", "content": null}}]}),
                json!({"choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}}]}),
            ),
            Api::Responses => {
                let response = json!({"id": "resp_1", "object": "response", "created_at": 17,
                    "status": "in_progress", "instructions": "Be brief.", "output": []});
                (
                    response.clone(),
                    json!({"type": "response.created", "response": response}),
                )
            }
            Api::Messages => {
                let message = json!({"id": "msg_1", "type": "message", "role": "assistant",
                    "content": [], "usage": {"input_tokens": 17}});
                (
                    message.clone(),
                    json!({"type": "message_start", "message": message}),
                )
            }
        };
        Self {
            api,
            whole,
            events: vec![first],
        }
    }

    pub fn end(mut self, has_calls: bool) -> Self {
        match self.api {
            Api::Chat => {
                let reason = if has_calls { "tool_calls" } else { "stop" };
                self.whole["choices"][0]["finish_reason"] = reason.into();
                self.chunk(json!({"delta": {}, "finish_reason": reason}));
                self.events
                    .push(json!({"choices": [], "usage": {"total_tokens": 17}}));
            }
            Api::Responses => {
                self.whole["status"] = "completed".into();
                self.events
                    .push(json!({"type": "response.completed", "response": self.whole}));
                for (number, event) in self.events.iter_mut().enumerate() {
                    event["sequence_number"] = number.into();
                }
            }
            Api::Messages => {
                let reason = if has_calls { "tool_use" } else { "end_turn" };
                self.whole["stop_reason"] = reason.into();
                self.events
                    .push(json!({"type": "message_delta", "delta": {"stop_reason": reason}}));
                self.events.push(json!({"type": "message_stop"}));
            }
        }
        self
    }

    pub fn text(&mut self, pieces: &[String]) {
        match self.api {
            Api::Chat => self.chat_text(pieces, |text| json!({"content": text})),
            Api::Responses => self.item_text(
                ("message", "content"),
                ("output_text", "output_text", "text"),
                pieces,
                false,
            ),
            Api::Messages => self.block_text(json!({"type": "text"}), "text", pieces, &[]),
        }
    }

    fn call(&mut self, number: usize, name: &str, pieces: &[String]) {
        let (id, arguments) = (format!("call_{number}"), pieces.concat());
        match self.api {
            Api::Chat => {
                let call = |arguments| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
                append(
                    &mut self.whole["choices"][0]["message"]["tool_calls"],
                    call(&*arguments),
                );
                let rest = pieces
                    .iter()
                    .map(|piece| json!({"function": {"arguments": piece}}));
                for fragment in [call("")].into_iter().chain(rest) {
                    self.chunk(json!({"delta": {"tool_calls": [merged(fragment, json!({"index": number}))]}}));
                }
            }
            Api::Responses => {
                let item = json!({"type": "function_call", "call_id": id, "name": name});
                self.item_string(item, ("function_call_arguments", "arguments"), pieces);
            }
            Api::Messages => {
                self.block_input(json!({"type": "tool_use", "id": id, "name": name}), pieces)
            }
        }
    }
}
