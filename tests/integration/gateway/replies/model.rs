//! Replies of each API, whole and as the events of a stream.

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

    fn chunk(&mut self, choice: Value) {
        let choice = merged(choice, json!({"index": 0}));
        self.events.push(
            json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [choice]}),
        );
    }

    fn chat_text(&mut self, pieces: &[String], members: impl Fn(&str) -> Value) {
        let message = &mut self.whole["choices"][0]["message"];
        *message = merged(message.take(), members(&pieces.concat()));
        pieces
            .iter()
            .for_each(|piece| self.chunk(json!({"delta": members(piece)})));
    }

    fn all_of_chat(&mut self, texts: Texts<'_>) {
        for key in ["reasoning_content", "reasoning", "x_new"] {
            self.chat_text(&texts(key), |text| json!({key: text}));
        }
        self.chat_text(
            &texts("details"),
            |text| json!({"reasoning_details": [{"index": 0, "text": text}]}),
        );
        let content = texts("content");
        self.text(&content);
        let streamed = self.events.len() - content.len();
        for (event, piece) in self.events[streamed..].iter_mut().zip(content.chunks(1)) {
            event["choices"][0]["logprobs"] = json!({"content": logprobs(piece)});
        }
        let tokens = texts("logprobs");
        self.whole["choices"][0]["logprobs"] =
            json!({"content": logprobs(&content), "refusal": logprobs(&tokens)});
        for piece in tokens.chunks(1) {
            self.chunk(json!({"delta": {}, "logprobs": {"refusal": logprobs(piece)}}));
        }
        self.chat_text(&texts("refusal"), |text| json!({"refusal": text}));
        self.chat_text(
            &texts("transcript"),
            |text| json!({"audio": {"transcript": text, "data": "UklGRg=="}}),
        );
        self.chat_text(
            &[texts("annotation").concat()],
            |text| json!({"annotations": [{"url_citation": {"title": text}}]}),
        );
        self.chat_text(
            &in_arguments(texts("call legacy")),
            |text| json!({"function_call": {"name": "save", "arguments": text}}),
        );
        let second = texts("second choice");
        let message = json!({"content": second.concat()});
        append(
            &mut self.whole["choices"],
            json!({"index": 1, "message": message, "finish_reason": "stop"}),
        );
        for piece in second {
            self.events
                .push(json!({"choices": [{"index": 1, "delta": {"content": piece}}]}));
        }
        let (input, id) = (texts("call custom"), "call_custom");
        let custom = |input: &str| json!({"index": 0, "id": id, "type": "custom", "custom": {"name": "note", "input": input}});
        self.whole["choices"][1]["message"]["tool_calls"] = json!([custom(&input.concat())]);
        for piece in input {
            self.events.push(
                json!({"choices": [{"index": 1, "delta": {"tool_calls": [custom(&piece)]}}]}),
            );
        }
    }

    /// An item of Responses. `events` are those between its `added` and its `done`.
    pub fn item(&mut self, added: Value, events: Vec<(String, Value)>, done: Value) {
        let position = self.whole["output"].as_array().unwrap().len();
        let id = format!("item_{position}");
        let [added, done] = [added, done].map(|item| merged(item, json!({"id": id})));
        append(&mut self.whole["output"], done.clone());
        let ends = [("added", added), ("done", done)];
        let [added, done] =
            ends.map(|(stage, item)| (format!("output_item.{stage}"), json!({"item": item})));
        for (name, event) in [added].into_iter().chain(events).chain([done]) {
            let place = json!({"type": format!("response.{name}"), "output_index": position, "item_id": id});
            self.events.push(merged(event, place));
        }
    }

    fn item_string(&mut self, item: Value, (stem, key): (&str, &str), pieces: &[String]) {
        let deltas = pieces
            .iter()
            .map(|piece| (format!("{stem}.delta"), json!({"delta": piece})));
        let whole = json!({key: pieces.concat()});
        let events = deltas
            .chain([(format!("{stem}.done"), whole.clone())])
            .collect();
        self.item(
            merged(item.clone(), json!({key: ""})),
            events,
            merged(item, whole),
        );
    }

    fn item_text(
        &mut self,
        (kind, list): (&str, &str),
        (stem, part, key): (&str, &str, &str),
        pieces: &[String],
        has_logprobs: bool,
    ) {
        let with = |key: &str, pieces: &[String]| match has_logprobs {
            true => json!({key: pieces.concat(), "logprobs": logprobs(pieces)}),
            false => json!({key: pieces.concat()}),
        };
        let part = |pieces| merged(json!({"type": part}), with(key, pieces));
        let parts = if list == "summary" {
            "reasoning_summary_part"
        } else {
            "content_part"
        };
        let mut events = vec![(format!("{parts}.added"), json!({"part": part(&[])}))];
        events.extend(
            pieces
                .chunks(1)
                .map(|piece| (format!("{stem}.delta"), with("delta", piece))),
        );
        events.push((format!("{stem}.done"), with(key, pieces)));
        events.push((format!("{parts}.done"), json!({"part": part(pieces)})));
        events
            .iter_mut()
            .for_each(|(_, event)| event[format!("{list}_index")] = 0.into());
        self.item(
            json!({"type": kind, list: []}),
            events,
            json!({"type": kind, list: [part(pieces)]}),
        );
    }

    /// The items of Responses that the client runs, other than functions.
    pub fn other_calls(&mut self, texts: Texts<'_>) {
        let custom = json!({"type": "custom_tool_call", "call_id": "call_custom", "name": "note"});
        self.item_string(
            custom,
            ("custom_tool_call_input", "input"),
            &texts("call custom"),
        );
        let command = [vec!["echo ".to_owned()], texts("call shell")].concat();
        let shell = |commands: Value| json!({"type": "shell_call", "call_id": "call_shell", "action": {"commands": commands}});
        let delta = |piece| {
            (
                "shell_call_command.delta".to_owned(),
                json!({"command_index": 1, "delta": piece}),
            )
        };
        self.item(
            shell(json!([])),
            command.iter().map(delta).collect(),
            shell(json!(["ls", command.concat()])),
        );
        let text = |position| texts(position).concat();
        for call in [
            json!({"type": "local_shell_call", "action": {"type": "exec", "command": ["echo", text("call local shell")]}}),
            json!({"type": "apply_patch_call", "operation": {"type": "create_file", "path": "a.txt", "diff": format!("+{}\n", text("call patch"))}}),
            json!({"type": "computer_call", "action": {"type": "type", "text": text("call computer")}}),
            json!({"type": "computer_call", "actions": [{"type": "type", "text": text("call batch")}]}),
        ] {
            let call = merged(
                call,
                json!({"call_id": format!("call_at_{}", self.events.len())}),
            );
            self.item(call.clone(), Vec::new(), call);
        }
    }

    fn all_of_responses(&mut self, texts: Texts<'_>) {
        let (message, reasoning) = (("message", "content"), ("reasoning", "content"));
        self.item_text(
            ("reasoning", "summary"),
            ("reasoning_summary_text", "summary_text", "text"),
            &texts("summary"),
            false,
        );
        self.item_text(
            reasoning,
            ("reasoning_text", "reasoning_text", "text"),
            &texts("reasoning"),
            false,
        );
        self.item_text(
            message,
            ("output_text", "output_text", "text"),
            &texts("content"),
            true,
        );
        self.item_text(
            message,
            ("refusal", "refusal", "refusal"),
            &texts("refusal"),
            false,
        );
        let annotation = json!({"type": "url_citation", "title": texts("annotation").concat()});
        let cited = json!({"type": "message", "content": [{"type": "output_text", "text": "", "annotations": [annotation]}]});
        let added = (
            "output_text.annotation.added".to_owned(),
            json!({"annotation": annotation}),
        );
        self.item(
            json!({"type": "message", "content": []}),
            vec![added],
            cited,
        );
        self.item_string(
            json!({"type": "audio"}),
            ("audio.transcript", "transcript"),
            &texts("transcript"),
        );
        self.item_string(
            json!({"type": "code_interpreter_call"}),
            ("code_interpreter_call_code", "code"),
            &texts("code"),
        );
        let hosted = json!({"type": "mcp_call", "name": "find", "server_label": "docs", "output": texts("hosted result").concat()});
        self.item_string(
            hosted,
            ("mcp_call_arguments", "arguments"),
            &in_arguments(texts("hosted call")),
        );
        self.item_string(
            json!({"type": "x_new"}),
            ("x_new", "words"),
            &texts("unknown item"),
        );
        self.other_calls(texts);
        let arguments = in_arguments(texts("call approval")).concat();
        for call in [
            json!({"type": "mcp_approval_request", "name": "find", "server_label": "docs", "arguments": arguments}),
            json!({"type": "x_new_call", "call_id": "call_new", "words": texts("call unknown").concat()}),
        ] {
            self.item(call.clone(), Vec::new(), call);
        }
    }

    fn block(&mut self, start: Value, deltas: Vec<Value>, whole: Value) {
        let index = append(&mut self.whole["content"], whole);
        self.events
            .push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        for delta in deltas {
            self.events
                .push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        self.events
            .push(json!({"type": "content_block_stop", "index": index}));
    }

    /// The first piece is in the block's start, unless it is the only one. `more` are deltas of one member.
    fn block_text(&mut self, block: Value, key: &str, pieces: &[String], more: &[(&str, Value)]) {
        let (first, rest) = pieces.split_at(usize::from(pieces.len() > 1));
        let delta = |key: &str, value: Value| json!({"type": format!("{key}_delta"), key: value});
        let mut deltas = Vec::from_iter(rest.iter().map(|piece| delta(key, json!(piece))));
        let mut whole = merged(block.clone(), json!({key: pieces.concat()}));
        for (key, value) in more {
            deltas.push(delta(key, value.clone()));
            whole[*key] = value.clone();
        }
        self.block(merged(block, json!({key: first.concat()})), deltas, whole);
    }

    fn block_input(&mut self, block: Value, pieces: &[String]) {
        let deltas = pieces
            .iter()
            .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
        let input =
            serde_json::from_str(&pieces.concat()).unwrap_or_else(|_| json!(pieces.concat()));
        self.block(
            merged(block.clone(), json!({"input": {}})),
            deltas.collect(),
            merged(block, json!({"input": input})),
        );
    }

    fn all_of_messages(&mut self, texts: Texts<'_>) {
        self.block_text(
            json!({"type": "thinking"}),
            "thinking",
            &texts("thinking"),
            &[("signature", json!("c2lnbmVk"))],
        );
        self.events.push(json!({"type": "ping"}));
        let citation = json!({"type": "char_location", "cited_text": texts("citation").concat()});
        self.block_text(
            json!({"type": "text"}),
            "text",
            &texts("content"),
            &[("citation", citation)],
        );
        let hosted = json!({"type": "server_tool_use", "id": "srv_1", "name": "web_search"});
        self.block_input(hosted, &in_arguments(texts("hosted call")));
        let page = json!({"type": "web_search_result", "title": texts("hosted result").concat()});
        let result =
            json!({"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": [page]});
        self.block(result.clone(), Vec::new(), result);
        self.block_text(
            json!({"type": "compaction"}),
            "content",
            &texts("compaction"),
            &[],
        );
        self.block_text(
            json!({"type": "x_new"}),
            "words",
            &texts("unknown block"),
            &[],
        );
        for piece in texts("unknown event") {
            self.events
                .push(json!({"type": "x_new_delta", "words": piece}));
        }
    }
}
