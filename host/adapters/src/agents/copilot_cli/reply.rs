//! Replies in the forms that Copilot CLI obeys, whichever settings have started the hook.

use hookcell::Json;
use hookcell::audit::Action;
use serde_json::json;

use super::arguments;
use super::event::{EventName, args_text, tool_name};
use crate::agents::claude_style::reply::block;
use crate::agents::directive::{Directive, Effect};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::rewrite::announcement;

const ERROR_IS_SENT: &str = "Hookcell objects to this tool's error, \
    but Copilot CLI lets no hook replace one, so it reaches the model.";
const CANNOT_ASK: &str = "Hookcell blocked this, since it needs both a rewrite and a person's \
    approval, and after a yes Copilot CLI would run the call as it was.";

/// The reply that makes Copilot go on with `target`, if there is one.
pub fn replacement(payload: &Payload, target: &Json) -> Option<Reply> {
    let (key, value) = match EventName::of(payload) {
        EventName::UserPromptSubmitted => {
            // An empty prompt is ignored, and the original is sent.
            let text = target.get("content")?.as_str()?;
            let text = (!text.trim().is_empty()).then_some(text)?;
            ("modifiedPrompt", Json::from(&*text))
        }
        EventName::PreToolUse => {
            let (tool, original) = (tool_name(payload)?, args_text(payload));
            let args = arguments::for_tool(&tool, original.as_deref(), target)?;
            ("modifiedArgs", args)
        }
        EventName::PostToolUse => {
            let text = target.view().as_str();
            let text = text.unwrap_or_else(|| target.to_string().into());
            let result = json!({"resultType": "success", "textResultForLlm": text});
            ("modifiedResult", Json::of(&result).ok()?)
        }
        _ => return None,
    };
    Some(Reply::silent().with(key, value))
}

pub fn encode(payload: &Payload, directive: &Directive) -> Reply {
    let (name, reason) = (EventName::of(payload), &directive.reason);
    if let Effect::Rewrite(rewrite) = &directive.effect
        && let Some(reply) = replacement(payload, &rewrite.target)
    {
        let what = match name {
            EventName::PreToolUse => "this call's arguments",
            EventName::PostToolUse => "this tool's output",
            _ => "this prompt",
        };
        return match announcement(what, &rewrite.messages) {
            Some(message) => reply.with("additionalContext", message),
            None => reply,
        };
    }
    let tell = |message: String| to_user(Some(message), directive);
    match (name, &directive.effect) {
        (EventName::SessionEnd | EventName::Other, _) => Reply::silent(),
        // A bare allow would skip the user's own permission check.
        (_, Effect::Pass) => to_user(None, directive),
        // With nobody there to ask, Copilot denies.
        (EventName::PreToolUse, Effect::Ask(None)) => {
            let mut lines = vec![format!("Hookcell: {reason}")];
            lines.extend_from_slice(&directive.details);
            decide(Reply::silent(), "ask", &lines.join("\n"))
        }
        (EventName::PreToolUse, Effect::Ask(Some(_))) => {
            decide(Reply::silent(), "deny", &format!("{CANNOT_ASK} {reason}"))
        }
        (EventName::PreToolUse, _) => decide(Reply::silent(), "deny", &directive.blocked_message()),
        (EventName::UserPromptSubmitted, _) => block(&directive.blocked_message()),
        (EventName::PostToolUse, _) => block(&directive.withheld_message()),
        (EventName::PostToolUseFailure, _) => tell(format!("{ERROR_IS_SENT} {reason}")),
        (EventName::SessionStart, _) => tell(format!(
            "Hookcell did not let this session start, and will block what follows. {reason}"
        )),
        // A block here would make the agent go on.
        (EventName::AgentStop, _) => tell(format!(
            "Hookcell objects to the answer above, which was already shown. {reason}"
        )),
        // Each event takes the members that it knows.
        (EventName::Unknown, _) => {
            let reason = directive.blocked_message();
            decide(block(&reason), "deny", &reason)
        }
    }
}

/// What [`encode`] does to the step.
pub fn action(payload: &Payload, directive: &Directive) -> Action {
    match (EventName::of(payload), &directive.effect) {
        (EventName::SessionEnd, _) | (_, Effect::Pass) => Action::Passed,
        (_, Effect::Rewrite(rewrite)) if replacement(payload, &rewrite.target).is_some() => {
            Action::Rewrote
        }
        (EventName::PreToolUse, Effect::Ask(None)) => Action::Asked,
        (EventName::PostToolUse, _) => Action::Withheld,
        (EventName::PostToolUseFailure | EventName::AgentStop, _) => Action::Warned,
        _ => Action::Blocked,
    }
}

fn decide(reply: Reply, decision: &str, reason: &str) -> Reply {
    reply
        .with("permissionDecision", decision)
        .with("permissionDecisionReason", reason)
}

/// Shows `message` and the directive's notices. Copilot takes such an object for no decision at all.
fn to_user(message: Option<String>, directive: &Directive) -> Reply {
    let lines = Vec::from_iter(message.into_iter().chain(directive.notices.iter().cloned()));
    if lines.is_empty() {
        return Reply::silent();
    }
    Reply::silent()
        .with("type", "progress")
        .with("message", lines.join("\n"))
}
