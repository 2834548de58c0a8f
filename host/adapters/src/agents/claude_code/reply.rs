//! Replies in the forms that Claude Code obeys.

use hookcell::Json;
use serde::Serialize;

use crate::agents::claude_code::shape;
use crate::agents::claude_style::event::{EventName, tool_name};
use crate::agents::claude_style::reply::{before_tool, block, outside_tools, with_messages};
use crate::agents::directive::{Directive, Effect};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;

const STILL_THERE: &str = "The output may still be in the conversation, \
    and your next prompt would send it: use /rewind or /clear first.";
const WILL_STOP: &str = "Hookcell will stop this turn. \
    The output of a failed tool must not reach the model as it is, and cannot be replaced.";

pub fn encode(payload: &Payload, directive: &Directive) -> Reply {
    use EventName::{PostToolBatch, PostToolUse, PostToolUseFailure, PreToolUse};
    let reason = &directive.reason;
    let (reply, message) = match (EventName::of(payload), &directive.effect) {
        // A bare allow would skip the user's own permission prompt.
        (PreToolUse | PostToolUse | PostToolUseFailure, Effect::Pass) => (Reply::silent(), None),
        (PreToolUse, Effect::Rewrite(input)) => (before_tool(None, Some(input)), None),
        (PreToolUse, Effect::Ask(input)) => {
            let question = format!("Hookcell: {reason}");
            (before_tool(Some(("ask", &question)), input.as_ref()), None)
        }
        (PreToolUse, Effect::Block) => {
            let reason = directive.blocked_message();
            (before_tool(Some(("deny", &reason)), None), None)
        }
        (PostToolUse, _) => after_tool(payload, directive),
        // No reply to this event has any effect. The turn is stopped at the `PostToolBatch` that
        // follows, which is still before the model is called.
        (PostToolUseFailure, _) => (Reply::silent(), Some(format!("{WILL_STOP} {reason}"))),
        (PostToolBatch, Effect::Block) => stop_turn(Reply::silent(), reason),
        (name, _) => return outside_tools(name, directive),
    };
    with_messages(reply, message, directive)
}

/// A new output counts only in the tool's own shape. Any other is ignored, and the original is sent.
fn after_tool(payload: &Payload, directive: &Directive) -> (Reply, Option<String>) {
    let (tool, original) = (tool_name(payload), payload.raw("tool_response"));
    if let Effect::Rewrite(output) = &directive.effect
        && let Some(fitted) = shape::fit(&tool, original, output)
    {
        return (with_output(Reply::silent(), fitted), None);
    }
    let notice = directive.withheld_message();
    let withheld = shape::carrying(&tool, original, &notice);
    // Not every shape has a place for the notice, and a block's reason reaches the model too.
    let reply = with_output(block(&notice), withheld);
    if original.is_some() && shape::is_known(&tool) {
        (reply, Some(notice))
    } else {
        stop_turn(reply, &notice)
    }
}

/// Ends the agent's turn before its model is called again.
fn stop_turn(reply: Reply, why: &str) -> (Reply, Option<String>) {
    let text = format!("Hookcell stopped this turn. {why}\n{STILL_THERE}");
    let reply = reply.with("continue", false).with("stopReason", &text);
    (reply, Some(text))
}

fn with_output(reply: Reply, updated_tool_output: Json) -> Reply {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Specific {
        hook_event_name: &'static str,
        updated_tool_output: Json,
    }
    let specific = Specific {
        hook_event_name: "PostToolUse",
        updated_tool_output,
    };
    reply.with("hookSpecificOutput", specific)
}
