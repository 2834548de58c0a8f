//! Conversations in each API, policies, and what the upstream got.

use hookcell_tests::gateway::Rig;
use serde_json::{Value, json};

use crate::gateway::wire::CHAT;

pub const RESPONSES: &str = "/v1/responses";
pub const MESSAGES: &str = "/v1/messages";
pub const APIS: [&str; 3] = [CHAT, RESPONSES, MESSAGES];

pub const KEY: &str = concat!("ghp_", "R7kQ2mVx9LtB4nWc8ZpD3sYf6HjA1uGe5NoT");
pub const MASK: &str = "[REDACTED:github]";
pub const SECRETS: &str = "[[interceptor]]\nsource = 'builtin:secrets'\ntimeout_ms = 60000";

/// These tables, with a log for [`count`] and the state in `state.db`.
pub fn policy(tables: &[&str]) -> String {
    format!(
        "audit.path = 'audit.jsonl'\nstate.url = 'sqlite:state.db'\n{}\n",
        tables.join("\n")
    )
}

pub fn rules(point: &str, when: &str, verdict: &str) -> String {
    format!(
        "[[interceptor]]\nsource = 'builtin:rules'\ntimeout_ms = 60000\n[[interceptor.settings.rule]]\n\
         when = '''point == \"{point}\" && ({when})'''\nverdict = {verdict}"
    )
}

pub fn deny(point: &str, when: &str) -> String {
    rules(point, when, "{ decision = 'deny', reason = 'no' }")
}

#[derive(Clone, Copy)]
pub enum Turn<'a> {
    User(&'a str),
    Model(&'a str),
    /// A call of `read` with this id, and its result.
    Tool(&'a str, &'a str),
}

pub fn request(api: &str, turns: &[Turn<'_>]) -> Value {
    let args = json!({"path": "a.txt"});
    let messages = turns.iter().flat_map(|turn| match (*turn, api) {
        (Turn::User(text), _) => vec![json!({"role": "user", "content": text})],
        (Turn::Model(text), _) => vec![json!({"role": "assistant", "content": text})],
        (Turn::Tool(id, text), CHAT) => vec![
            json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": {"name": "read", "arguments": args.to_string()}}]}),
            json!({"role": "tool", "tool_call_id": id, "content": text}),
        ],
        (Turn::Tool(id, text), RESPONSES) => vec![
            json!({"type": "function_call", "call_id": id, "name": "read", "arguments": args.to_string()}),
            json!({"type": "function_call_output", "call_id": id, "output": text}),
        ],
        (Turn::Tool(id, text), _) => vec![
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "read", "input": args}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]}),
        ],
    });
    let list = if api == RESPONSES {
        "input"
    } else {
        "messages"
    };
    json!({"model": "m", list: Vec::from_iter(messages)})
}

/// What the upstream got, or else the refusal's message.
pub fn send(rig: &Rig, session: &str, path: &str, body: impl ToString) -> Result<String, String> {
    let before = rig.upstream.requests().len();
    let reply = rig.post_with(path, &[("x-hookcell-session", session)], body);
    if rig.upstream.requests().len() > before {
        return Ok(rig.upstream.last().body);
    }
    assert_eq!(reply.status, 400, "{reply:?}");
    Err(reply.json()["error"]["message"]
        .as_str()
        .unwrap()
        .to_owned())
}

/// Each API has a session of its own.
#[track_caller]
pub fn sent(rig: &Rig, api: &str, body: impl ToString) -> String {
    send(rig, api, api, body).unwrap()
}

#[track_caller]
pub fn refusal(rig: &Rig, api: &str, body: impl ToString) -> String {
    send(rig, api, api, body).unwrap_err()
}

/// How many steps were emitted at `point`.
pub fn count(rig: &Rig, point: &str) -> usize {
    let log = std::fs::read_to_string(rig.dir.path().join("audit.jsonl")).unwrap();
    let lines = log.lines().map(|line| line.parse::<Value>().unwrap());
    lines
        .filter(|line| line["record"]["interception_point"] == point)
        .count()
}
