//! The chunks of Chat Completions.

use serde_json::{Value, json};

use super::{Script, Texts, append, in_arguments, logprobs, merged};

impl Script {
    pub(super) fn chunk(&mut self, choice: Value) {
        let choice = merged(choice, json!({"index": 0}));
        self.events.push(
            json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [choice]}),
        );
    }

    pub(super) fn chat_text(&mut self, pieces: &[String], members: impl Fn(&str) -> Value) {
        let message = &mut self.whole["choices"][0]["message"];
        *message = merged(message.take(), members(&pieces.concat()));
        pieces
            .iter()
            .for_each(|piece| self.chunk(json!({"delta": members(piece)})));
    }

    pub(super) fn all_of_chat(&mut self, texts: Texts<'_>) {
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
}
