//! Reads a reply as strictly as the official SDKs do.

use serde_json::{Value, json};

use super::model::Api;

/// The JSON of a whole reply, or that of each event of a stream.
pub fn events(body: &str) -> Vec<Value> {
    if let Ok(whole) = serde_json::from_str(body) {
        return vec![whole];
    }
    let data = body.lines().filter_map(|line| line.strip_prefix("data: "));
    let data = data.filter(|data| *data != "[DONE]");
    data.map(|data| serde_json::from_str(data).unwrap())
        .collect()
}

/// The member `error` of the last event, which is what every SDK raises for.
pub fn error(body: &str) -> Value {
    events(body).pop().unwrap_or_default()["error"].take()
}

/// What an application gets of a reply.
#[derive(Debug, Default)]
pub struct Seen {
    pub text: String,
    /// Each function's name and arguments.
    pub calls: Vec<(String, Value)>,
    pub says_it_has_calls: bool,
    /// The message or the items, as they go back in the history.
    pub history: Value,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn extend(string: &mut Value, more: &Value) {
    *string = json!(format!("{}{}", text(string), text(more)));
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap().try_into().unwrap()
}

fn function(call: &Value) -> (String, Value) {
    let arguments = serde_json::from_str(text(&call["arguments"])).unwrap();
    (text(&call["name"]).to_owned(), arguments)
}

impl Seen {
    pub fn read(api: Api, body: &str) -> Self {
        assert_eq!(error(body), Value::Null, "{body}");
        let events = events(body);
        match api {
            Api::Chat => Self::chat(&events),
            Api::Responses => Self::responses(&events),
            Api::Messages => Self::messages(&events),
        }
    }

    fn chat(events: &[Value]) -> Self {
        let (mut seen, mut calls) = (Self::default(), Vec::<Value>::new());
        for choice in events.iter().filter_map(|event| event["choices"].get(0)) {
            let body = choice.get("delta").unwrap_or(&choice["message"]);
            seen.text += text(&body["content"]);
            seen.says_it_has_calls |= choice["finish_reason"] == "tool_calls";
            for call in list(&body["tool_calls"]) {
                match call.get("index").map(index).filter(|at| *at != calls.len()) {
                    Some(at) => extend(
                        &mut calls[at]["function"]["arguments"],
                        &call["function"]["arguments"],
                    ),
                    None => calls.push(call.clone()),
                }
            }
        }
        seen.calls = calls
            .iter()
            .map(|call| function(&call["function"]))
            .collect();
        seen
    }

    fn responses(events: &[Value]) -> Self {
        let last = events.last().unwrap();
        let output = list(&last.get("response").unwrap_or(last)["output"]);
        let mut built = Vec::<Value>::new();
        for (number, event) in events.iter().enumerate().filter(|_| events.len() > 1) {
            assert_eq!(event["sequence_number"], number);
            let Some(at) = event.get("output_index").map(index) else {
                continue;
            };
            match text(&event["type"]).trim_start_matches("response.") {
                "output_item.added" => {
                    assert_eq!((at, &event["item"]["id"]), (built.len(), &output[at]["id"]));
                    built.push(json!({"text": "", "arguments": event["item"]["arguments"]}));
                }
                "output_text.delta" => extend(&mut built[at]["text"], &event["delta"]),
                "function_call_arguments.delta" => {
                    extend(&mut built[at]["arguments"], &event["delta"])
                }
                "output_text.done" => assert_eq!(event["text"], built[at]["text"]),
                "content_part.done" => assert_eq!(text(&event["part"]["text"]), built[at]["text"]),
                "output_item.done" => {
                    assert_eq!(event["item"], output[at]);
                    assert_eq!(event["item"]["arguments"], built[at]["arguments"]);
                    assert_eq!(
                        text(&event["item"]["content"][0]["text"]),
                        built[at]["text"]
                    );
                }
                _ => {}
            }
        }
        let calls = output.iter().filter(|item| item["type"] == "function_call");
        Self {
            text: output
                .iter()
                .map(|item| text(&item["content"][0]["text"]))
                .collect(),
            says_it_has_calls: calls.clone().next().is_some(),
            calls: calls.map(function).collect(),
            history: output.into(),
        }
    }

    fn messages(events: &[Value]) -> Self {
        let (mut blocks, mut input) = (list(&events[0]["content"]).to_vec(), String::new());
        for event in events {
            let Some(at) = event.get("index").map(index) else {
                continue;
            };
            match text(&event["type"]) {
                "content_block_start" => {
                    assert_eq!(at, blocks.len());
                    blocks.push(event["content_block"].clone());
                }
                "content_block_stop" if !input.is_empty() => {
                    blocks[at]["input"] =
                        serde_json::from_str(&std::mem::take(&mut input)).unwrap();
                }
                _ if event["delta"]["type"] == "text_delta" => {
                    extend(&mut blocks[at]["text"], &event["delta"]["text"])
                }
                _ => input += text(&event["delta"]["partial_json"]),
            }
        }
        let calls = blocks
            .iter()
            .skip_while(|block| block["type"] != "tool_use");
        assert!(
            calls.clone().all(|block| block["type"] == "tool_use"),
            "calls must come last"
        );
        Self {
            text: blocks.iter().map(|block| text(&block["text"])).collect(),
            calls: calls
                .map(|call| (text(&call["name"]).to_owned(), call["input"].clone()))
                .collect(),
            says_it_has_calls: (events.iter())
                .any(|event| event.get("delta").unwrap_or(event)["stop_reason"] == "tool_use"),
            history: blocks.into(),
        }
    }
}
