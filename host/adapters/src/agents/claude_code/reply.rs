//! Replies in the forms that Claude Code obeys.

use hookcell::Json;
use hookcell::audit::Action;

use crate::agents::claude_code::{exit_trap, shape};
use crate::agents::claude_style::event::{EventName, tool_name};
use crate::agents::claude_style::reply::{
    action_outside_tools, after_tool, before_tool, block, output_message, outside_tools,
    with_messages, with_new_input,
};
use crate::agents::directive::{Directive, Effect};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;

const STILL_THERE: &str = "The output may still be in the conversation, \
    and your next prompt would send it: use /rewind or /clear first.";
const WILL_STOP: &str = "Hookcell will stop this turn. \
    The output of a failed tool must not reach the model as it is, and cannot be replaced.";
/// Claude Code watches a file that `grep` has searched, whatever the exit trap does, and reports later
/// changes to it with no hook. Reading it with `Read` ends that.
const USE_EDIT: &str = "If you change a file that this output came from, use the Read tool and then \
    the Edit tool, and no shell command.";

pub fn can_rewrite(payload: &Payload, target: &Json) -> bool {
    match EventName::of(payload) {
        EventName::PreToolUse => true,
        EventName::PostToolUse => fitted(payload, target).is_some(),
        _ => false,
    }
}

pub fn encode(payload: &Payload, directive: &Directive) -> Reply {
    use EventName::{PostToolBatch, PostToolUse, PostToolUseFailure, PreToolUse};
    let reason = &directive.reason;
    let (reply, message) = match (EventName::of(payload), &directive.effect) {
        (PostToolUse, Effect::Pass) if exit_trap::moved_the_output(payload) => {
            let raw = payload.raw("tool_response");
            let output = raw.and_then(|raw| Json::parse_lossy(raw.get()).ok());
            (after_tool(Reply::silent(), output.as_ref(), None), None)
        }
        // A bare allow would skip the user's own permission prompt.
        (PreToolUse | PostToolUse | PostToolUseFailure, Effect::Pass) => (Reply::silent(), None),
        (PreToolUse, Effect::Rewrite(rewrite)) => with_new_input(None, rewrite),
        (PreToolUse, Effect::Ask(input)) => {
            let mut lines = vec![format!("Hookcell: {reason}")];
            lines.extend_from_slice(&directive.details);
            let question = lines.join("\n");
            (before_tool(Some(("ask", &question)), input.as_ref()), None)
        }
        (PreToolUse, Effect::Block) => {
            let reason = directive.blocked_message();
            (before_tool(Some(("deny", &reason)), None), None)
        }
        (PostToolUse, _) => replace_output(payload, directive),
        // No reply to this event has any effect. The turn is stopped at the `PostToolBatch` that
        // follows, which is still before the model is called.
        (PostToolUseFailure, _) => (Reply::silent(), Some(format!("{WILL_STOP} {reason}"))),
        (PostToolBatch, Effect::Block) => stop_turn(Reply::silent(), reason),
        (name, _) => return outside_tools(name, directive),
    };
    with_messages(reply, message, directive)
}

/// What [`encode`] does to the step.
pub fn action(payload: &Payload, directive: &Directive) -> Action {
    use EventName::{PostToolBatch, PostToolUse, PostToolUseFailure, PreToolUse};
    match (EventName::of(payload), &directive.effect) {
        (_, Effect::Pass) => Action::Passed,
        (PreToolUse, Effect::Ask(_)) => Action::Asked,
        (PreToolUse | PostToolUse, Effect::Rewrite(rewrite))
            if can_rewrite(payload, &rewrite.target) =>
        {
            Action::Rewrote
        }
        (PostToolUse, _) if can_withhold(payload) => Action::Withheld,
        (PostToolUse | PostToolUseFailure | PostToolBatch, _) => Action::Stopped,
        (name, _) => action_outside_tools(name, directive),
    }
}

/// Whether Claude Code is known to take a notice in place of this output.
fn can_withhold(payload: &Payload) -> bool {
    payload.raw("tool_response").is_some() && shape::is_known(&tool_name(payload))
}

/// A new output counts only in the tool's own shape. Any other is ignored, and the original is sent.
fn fitted(payload: &Payload, output: &Json) -> Option<Json> {
    shape::fit(&tool_name(payload), payload.raw("tool_response"), output)
}

fn replace_output(payload: &Payload, directive: &Directive) -> (Reply, Option<String>) {
    let (tool, original) = (tool_name(payload), payload.raw("tool_response"));
    if let Effect::Rewrite(rewrite) = &directive.effect
        && let Some(output) = fitted(payload, &rewrite.target)
    {
        let message = output_message(rewrite);
        let context = message.as_ref().map(|message| match tool.as_str() {
            "Bash" => format!("{message}\n{USE_EDIT}"),
            _ => message.clone(),
        });
        let reply = after_tool(Reply::silent(), Some(&output), context.as_deref());
        return (reply, message);
    }
    let notice = directive.withheld_message();
    let withheld = shape::carrying(&tool, original, &notice);
    // Not every shape has a place for the notice, and a block's reason reaches the model too.
    let reply = after_tool(block(&notice), Some(&withheld), None);
    if can_withhold(payload) {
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
