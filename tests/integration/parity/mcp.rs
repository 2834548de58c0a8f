//! `mcp`, in front of a server that runs nothing.

use serde_json::{Value, json};

use super::mcp_client::{Client, Transport};
use super::step::{Comparison, Effect};
use super::trial::{Trial, json_lines};
use crate::mcp::without_announcements;

pub fn play(trial: &Trial, transport: Transport) -> Vec<Comparison> {
    let mut client = Client::start(trial, transport, include_str!("server.py"));
    let (mut effects, mut response) = (Vec::new(), Value::Null);
    for (index, step) in trial.steps().iter().enumerate().skip(1) {
        effects.push(match step.point() {
            "pre_tool_call" => {
                let result = trial.steps().get(index + 1).and_then(|next| next.result.clone());
                let meta = json!({"result": result.unwrap_or(json!({"content": []}))});
                let params = json!({"name": step.tool, "arguments": step.args, "_meta": meta});
                let request = json!({"jsonrpc": "2.0", "id": step.call_id, "method": "tools/call", "params": params});
                response = client.ask(&request);
                let received = std::fs::read(trial.project.join(format!("{}.json", step.call_id)));
                received.map_or(Effect::Blocked, |args| Effect::Proceeds(json_lines(&args).remove(0)))
            }
            "post_tool_call" if response["result"]["isError"] == true => Effect::Blocked,
            "post_tool_call" => Effect::Proceeds(without_announcements(response["result"].clone())),
            other => panic!("a client cannot ask for {other}"),
        });
    }
    let startup = match client.finish() {
        true => Effect::Proceeds(trial.steps()[0].own_target()),
        false => Effect::Blocked,
    };
    trial.compare_records(trial.audited(), [startup].into_iter().chain(effects))
}
