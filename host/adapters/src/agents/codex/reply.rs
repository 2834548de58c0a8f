//! Replies in the forms that Codex obeys. It runs the tool on any reply that it does not know.

use hookcell::audit::Action;
use hookcell::{Json, JsonRef};

use crate::agents::claude_style::event::{EventName, tool_name};
use crate::agents::claude_style::reply::{
    action_outside_tools, after_tool, before_tool, block, output_message, outside_tools,
    with_messages, with_new_input,
};
use crate::agents::directive::{Directive, Effect};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;

pub fn can_rewrite(payload: &Payload, target: &Json) -> bool {
    match EventName::of(payload) {
        EventName::PreToolUse => can_run(payload, target),
        EventName::PostToolUse | EventName::PostToolUseFailure => true,
        _ => false,
    }
}

pub fn encode(payload: &Payload, directive: &Directive) -> Reply {
    use EventName::{PostToolUse, PostToolUseFailure, PreToolUse};
    let (reply, message) = match (EventName::of(payload), &directive.effect) {
        (PreToolUse | PostToolUse | PostToolUseFailure, Effect::Pass) => (Reply::silent(), None),
        // It takes a rewrite only with an allow, and still applies its own rules.
        (PreToolUse, Effect::Rewrite(rewrite)) if can_run(payload, &rewrite.target) => {
            with_new_input(Some("allow"), rewrite)
        }
        // It cannot ask.
        (PreToolUse, _) => (
            before_tool(Some(("deny", &directive.blocked_message())), None),
            directive.downgrade_notice(),
        ),
        // A block's reason takes the output's place, so it also carries a rewrite.
        (PostToolUse | PostToolUseFailure, Effect::Rewrite(rewrite)) => {
            let (reply, message) = (block(&as_reason(&rewrite.target)), output_message(rewrite));
            (after_tool(reply, None, message.as_deref()), message)
        }
        (PostToolUse | PostToolUseFailure, _) => {
            let notice = directive.withheld_message();
            (block(&notice), Some(notice))
        }
        (name, _) => return outside_tools(name, directive),
    };
    with_messages(reply, message, directive)
}

/// What [`encode`] does to the step.
pub fn action(payload: &Payload, directive: &Directive) -> Action {
    match (EventName::of(payload), &directive.effect) {
        (_, Effect::Pass) => Action::Passed,
        (_, Effect::Rewrite(rewrite)) if can_rewrite(payload, &rewrite.target) => Action::Rewrote,
        (EventName::PostToolUse | EventName::PostToolUseFailure, _) => Action::Withheld,
        (name, _) => action_outside_tools(name, directive),
    }
}

/// A block needs a reason that is not blank.
fn as_reason(output: &Json) -> String {
    let text = output.view().as_str();
    let text = text.map_or_else(|| output.to_string(), Into::into);
    if text.trim().is_empty() {
        "(no output)".to_owned()
    } else {
        text
    }
}

/// Of a shell command or a patch, Codex takes a new `command` string and nothing else.
fn can_run(payload: &Payload, input: &Json) -> bool {
    if !matches!(tool_name(payload).as_str(), "Bash" | "apply_patch") {
        return true;
    }
    let original = payload.raw("tool_input");
    let Some(original) = original.and_then(|raw| Json::parse_lossy(raw.get()).ok()) else {
        return false;
    };
    let kept =
        |(key, value): (&str, JsonRef<'_>)| key == "command" || original.get(key) == Some(value);
    input.get("command").and_then(JsonRef::as_str).is_some()
        && input.view().members().len() == original.view().members().len()
        && input.view().members().all(kept)
}
