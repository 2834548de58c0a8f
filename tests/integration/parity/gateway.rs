//! `gateway`, with a mock model that makes each call and a client that runs nothing.

use hookcell_tests::gateway::{Answer, Upstream};
use hookcell_tests::service::Replica;
use serde_json::{Value, json};

use super::replay::message;
use super::step::{Comparison, Effect, Step};
use super::trial::{SESSION, Trial};

/// One conversation over Messages.
pub struct Conversation {
    pub gateway: Replica,
    upstream: Upstream,
    messages: Vec<Value>,
    key: String,
}

impl Conversation {
    pub fn start(trial: &Trial, key: &str) -> Self {
        let upstream = Upstream::start();
        Self {
            gateway: upstream.gateway(trial.command(&[]), &["--verbose"]),
            upstream,
            messages: Vec::new(),
            key: key.to_owned(),
        }
    }

    /// The body of the reply, unless the request is refused.
    fn post(&self, path: &str, step: &Step, messages: &[Value]) -> Option<Value> {
        let headers = [
            ("content-type", "application/json"),
            ("x-api-key", &self.key),
            ("x-hookcell-session", SESSION),
            ("x-hookcell-cwd", &step.cwd),
        ];
        let body = json!({"model": "m", "messages": messages}).to_string();
        let reply = self.gateway.send("POST", path, &headers, &body);
        (reply.status == 200).then(|| reply.json())
    }

    fn prompt(&mut self) {
        let text = format!("Step {}", self.messages.len());
        self.messages.push(json!({"role": "user", "content": text}));
    }

    pub fn play(&mut self, step: &Step) -> Effect {
        match step.point() {
            "agent_startup" => {
                self.prompt();
                let reply = self.post("/v1/messages", step, &self.messages);
                self.messages
                    .push(json!({"role": "assistant", "content": "ok"}));
                reply.map_or(Effect::Blocked, |_| Effect::Proceeds(step.own_target()))
            }
            "pre_model_call" => {
                let messages = step.own_target();
                let reply = self.post("/v1/chat/completions", step, messages.as_array().unwrap());
                let sent = || self.upstream.last().json()["messages"].clone();
                reply.map_or(Effect::Blocked, |_| Effect::Proceeds(sent()))
            }
            "pre_tool_call" => self.call(step),
            "post_tool_call" => self.result(step),
            other => panic!("a client cannot ask for {other}"),
        }
    }

    fn call(&mut self, step: &Step) -> Effect {
        self.prompt();
        let mut reply = message(step);
        reply["type"] = json!("message");
        reply["stop_reason"] = json!("tool_use");
        self.upstream.answer(Answer::json(reply));
        let reply = self
            .post("/v1/messages", step, &self.messages)
            .unwrap_or_default();
        self.messages
            .push(json!({"role": "assistant", "content": "ok"}));
        let mut blocks = reply["content"].as_array().into_iter().flatten();
        let call = blocks.find(|block| block["name"] == step.tool);
        call.map_or(Effect::Blocked, |call| {
            Effect::Proceeds(call["input"].clone())
        })
    }

    /// A result is text in this API, so its value goes as JSON in a string.
    fn result(&mut self, step: &Step) -> Effect {
        let call = Step {
            result: None,
            ..step.clone()
        };
        let mut result = message(step);
        result["content"][0]["content"] = json!(step.own_target().to_string());
        self.messages.pop();
        self.messages.extend([message(&call), result]);
        let reply = self.post("/v1/messages", step, &self.messages);
        let sent = reply
            .map(|_| self.upstream.last().json())
            .unwrap_or_default();
        let text = sent["messages"][self.messages.len() - 1]["content"][0]["content"].as_str();
        self.messages
            .push(json!({"role": "assistant", "content": "ok"}));
        // A notice may follow the value.
        let mut values = serde_json::Deserializer::from_str(text.unwrap_or_default()).into_iter();
        values
            .next()
            .and_then(Result::ok)
            .map_or(Effect::Blocked, Effect::Proceeds)
    }
}

pub fn play(trial: &Trial) -> Vec<Comparison> {
    let mut conversation = Conversation::start(trial, "made-up");
    let mut seen = 0;
    let compare = |step: &Step| {
        let effect = conversation.play(step);
        let records = trial.audited().split_off(seen);
        seen += records.len();
        let is_at_point = |record: &Value| record["interception_point"] == step.point();
        let record = records.into_iter().find(is_at_point);
        step.compare(&record.ok_or("it was not judged")?["verdict"], effect)
    };
    trial.steps().iter().map(compare).collect()
}
