//! The items and events of Responses.

use serde_json::{Value, json};

use super::{Script, Texts, append, in_arguments, logprobs, merged};

impl Script {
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

    pub(super) fn item_string(
        &mut self,
        item: Value,
        (stem, key): (&str, &str),
        pieces: &[String],
    ) {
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

    pub(super) fn item_text(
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

    pub(super) fn all_of_responses(&mut self, texts: Texts<'_>) {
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
}
