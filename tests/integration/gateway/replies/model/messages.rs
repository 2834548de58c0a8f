//! The blocks and events of Messages.

use serde_json::{Value, json};

use super::{Script, Texts, append, in_arguments, merged};

impl Script {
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
    pub(super) fn block_text(
        &mut self,
        block: Value,
        key: &str,
        pieces: &[String],
        more: &[(&str, Value)],
    ) {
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

    pub(super) fn block_input(&mut self, block: Value, pieces: &[String]) {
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

    pub(super) fn all_of_messages(&mut self, texts: Texts<'_>) {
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
