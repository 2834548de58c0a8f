//! Contexts for tests.

use crate::wit::types;
use crate::{Point, Result, Value, json};

/// The context before `tool` runs with `args`.
pub fn tool_call(tool: &str, args: Value) -> Value {
    let mut context = context(Point::PreToolCall, args);
    context["tool_call"]["name"] = tool.into();
    context
}

/// The context after `tool` has returned `value`.
pub fn tool_result(tool: &str, value: Value) -> Value {
    let mut context = context(Point::PostToolCall, value);
    context["tool_call"]["name"] = tool.into();
    context
}

/// A context with this target, and made-up values for the point's other required members.
pub fn context(point: Point, target: Value) -> Value {
    let model = json!({"id": "model"});
    let call = |args: &Value| json!({"id": "call", "name": "tool", "args": args});
    let mut context = match point {
        Point::AgentStartup => json!({"agent_init": target}),
        Point::Input => json!({"input": target}),
        Point::PreModelCall => json!({"model": model, "messages": target}),
        Point::PostModelCall => json!({"model": model, "response": target}),
        Point::PreToolCall => json!({"tool_call": call(&target)}),
        Point::PostToolCall => json!({
            "tool_call": call(&json!({})),
            "tool_result": {"value": target, "is_error": false},
        }),
        Point::Output => json!({"output": target}),
        Point::AgentShutdown => json!({"summary": target}),
    };
    context["spec"] = json!("agent-hooks/0.1");
    context["interception_point"] = json!(point);
    context["timestamp"] = json!("2026-01-01T00:00:00Z");
    context["sequence"] = json!(0);
    context["agent"] = json!({"id": "agent", "framework": "test"});
    context["session"] = json!({"id": "session"});
    context["target"] = target;
    context
}

pub(super) fn header(context: &Value) -> Result<types::Call> {
    let point: Point = serde_json::from_value(context["interception_point"].clone())
        .map_err(|error| format!("`interception_point`: {error}"))?;
    let tool = context["tool_call"]["name"].as_str();
    let at_tool = matches!(point, Point::PreToolCall | Point::PostToolCall);
    Ok(types::Call {
        point: point.into_wit(),
        session_id: context["session"]["id"]
            .as_str()
            .ok_or("no `session.id`")?
            .into(),
        sequence: context["sequence"].as_u64().ok_or("no `sequence`")?,
        tool_name: tool.filter(|_| at_tool).map(Into::into),
    })
}
