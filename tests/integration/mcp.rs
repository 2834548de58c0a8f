//! `hookcell mcp`, between the official client and servers, and between two ends that a test plays.

mod announcements;
mod approvals;
mod bursts;
mod calls;
mod content;
mod framing;
mod lifetime;
mod log;
mod official;
mod over_http;
mod results;
mod rig;
mod sessions;
mod tasks;

use serde_json::{Value, json};

const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'\n";
const PII: &str = "[[interceptor]]\nsource = 'builtin:pii'\n";
const SECRETS: &str = "[[interceptor]]\nsource = 'builtin:secrets'\n";
const DENY: &str = "{ decision = 'deny', reason = 'no', message = 'Not today.' }";
const ADDRESS: &str = "pat@example.com";
const MASKED: &str = "[REDACTED:email]";

/// An interceptor that gives `verdict` at `point`, if `when` holds.
fn rule(point: &str, when: &str, verdict: &str) -> String {
    format!(
        "[[interceptor]]\nname = '{point}'\nsource = 'builtin:rules'\n[[interceptor.settings.rule]]\n\
         when = '''point == '{point}' && ({when})'''\nverdict = {verdict}\n"
    )
}

fn transform(path: &str, value: &str) -> String {
    format!("{{ decision = 'transform', transform = {{ path = '{path}', value = {value} }} }}")
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn call(id: impl Into<Value>, tool: &str, args: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": args}))
}

fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

fn cancel(id: u32) -> Value {
    notification("notifications/cancelled", json!({"requestId": id}))
}

fn response(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// `value` as `builtin:pii` leaves it.
fn masked(value: &Value) -> Value {
    serde_json::from_str(&value.to_string().replace(ADDRESS, MASKED)).unwrap()
}

/// A message without what the proxy says in it of a rewrite. [`announcements`] tests those words.
pub fn without_announcements(mut message: Value) -> Value {
    const START: &str = "Hookcell changed this ";
    fn remove(value: &mut Value) {
        match value {
            Value::Array(items) => {
                let is_added = |item: &mut Value| {
                    (item["text"].as_str()).is_some_and(|text| text.starts_with(START))
                };
                items.pop_if(is_added);
                items.iter_mut().for_each(remove);
            }
            Value::Object(members) => {
                if let Some(Value::String(text)) = members.get_mut("message") {
                    text.truncate(text.find(&format!("\n{START}")).unwrap_or(text.len()));
                }
                members.values_mut().for_each(remove);
            }
            _ => {}
        }
    }
    remove(&mut message);
    message
}

/// The text of a result that must be a tool's error.
#[track_caller]
fn tool_error(result: &Value) -> &str {
    assert_eq!(result["isError"], true, "{result}");
    assert_eq!(result["resultType"], "complete");
    assert_eq!(result["content"].as_array().unwrap().len(), 1);
    assert!(result.get("structuredContent").is_none());
    result["content"][0]["text"].as_str().unwrap()
}
